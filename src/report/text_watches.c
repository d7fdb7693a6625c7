#include <math.h>

#include "report/text.h"

void swo_print_watches(FILE *out, const json_t *summary)
{
    const json_t *rows = json_object_get(summary, "watches");
    swo_print_heading(out, "Watches");
    if (!json_array_size(rows))
        return;
    struct swo_table *table = swo_table_create(">Comparator|Name|Address|Type|>Reads|>Writes");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double address = swo_json_get_number(row, "address");
        swo_table_count(table, row, "comparator");
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        if (isfinite(address))
            swo_table_cell(table, "0x%08x", (unsigned)address);
        else
            swo_table_cell(table, "-");
        swo_table_cell(table, "%s", swo_json_get_text(row, "type"));
        swo_table_count(table, row, "reads");
        swo_table_count(table, row, "writes");
    }
    swo_table_print(table, out);
}
