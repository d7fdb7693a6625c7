#include "views/elf_fit.h"

#include "base/units.h"

/* Samples outside the code can be honest, as in a boot ROM. Samples inside an instruction cannot.
 */
static void judge_fit(struct swo_symbols *symbols, const struct swo_tally *addresses,
                      json_t *result)
{
    double awake = 0, outside = 0, inside = 0;
    for (uint32_t i = 0; i < addresses->capacity; i++) {
        if (!addresses->slots[i].count)
            continue;
        enum swo_fit fit = swo_symbols_fit(symbols, addresses->slots[i].key);
        double samples = (double)addresses->slots[i].count;
        awake += samples;
        outside += fit == SWO_OUTSIDE_CODE ? samples : 0;
        inside += fit == SWO_MID_INSTRUCTION ? samples : 0;
    }
    bool fits = inside <= 0.01 * awake && outside <= 0.2 * awake;
    swo_json_set_bool(result, "elf_fits", fits);
    if (!fits)
        swo_json_note(result, "warning", "elf_mismatch",
                      "The ELF does not fit the samples: %s of them are outside its code and %s "
                      "are in the middle of an instruction. It is probably from another build, so "
                      "the names may be wrong; give the one that was running with --elf.",
                      swo_show_share(outside / awake).text, swo_show_share(inside / awake).text);
}

static void note_stale_elf(const struct swo_recording *recording, json_t *result)
{
    const char *finding = swo_recording_fact(recording, "elf_check");
    swo_json_set_bool(result, "elf_fits", false);
    swo_json_note(result, "warning", "elf_mismatch",
                  "The capture found that %s. The names may be wrong; give the ELF that was "
                  "running with --elf.",
                  finding ? finding : "the ELF is not the firmware on the target");
}

void swo_elf_fit_describe(const struct swo_selection *selection, const struct swo_profile *profile,
                          json_t *result)
{
    struct swo_symbols *symbols = swo_selection_symbols(selection);
    swo_json_set(result, "elf_fits", json_null());
    if (selection->recording && swo_recording_elf_is_stale(selection->recording))
        note_stale_elf(selection->recording, result);
    else if (swo_symbols_have_elf(symbols))
        judge_fit(symbols, &profile->addresses, result);
}
