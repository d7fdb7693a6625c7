#include "compare/rule.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

static const char blanks[] = " \t\r\n";
static const char example[] = "write NAME OPERATOR NUMBER in quotes, such as 'cpu_load < 0.6'; the "
                              "operators are <, <=, >, >=, == and !=";

const char *swo_relation_name(enum swo_relation relation)
{
    static const char *const names[] = {"<", "<=", ">", ">=", "==", "!="};
    return names[relation];
}

/* Free it. */
static char *trimmed(const char *start, const char *end)
{
    while (start < end && strchr(blanks, *start))
        start++;
    while (start < end && strchr(blanks, end[-1]))
        end--;
    return swo_format("%.*s", (int)(end - start), start);
}

/* A decimal number, bare or with a percent sign. */
static bool parse_number(const char *text, double *number, bool *percent)
{
    char *end = NULL;
    *number = strtod(text, &end);
    if (end == text || end > text + strspn(text, "0123456789.eE+-") || !isfinite(*number))
        return false;
    end += strspn(end, blanks);
    *percent = *end == '%';
    if (*percent)
        *number /= 100;
    return !end[*percent];
}

static bool parse_limit(const char *text, struct swo_rule *rule)
{
    bool percent = false;
    if (parse_number(text, &rule->limit, &percent)) {
        rule->unit = percent ? SWO_LIMIT_PERCENT : SWO_LIMIT_BARE;
        return true;
    }
    rule->unit = SWO_LIMIT_SECONDS;
    return swo_parse_duration(text, &rule->limit);
}

/* `last` is the operator's last character. Returns its first. */
static const char *parse_relation(const char *text, const char *last, enum swo_relation *relation)
{
    *relation = *last == '<' ? SWO_BELOW : *last == '>' ? SWO_ABOVE : SWO_EQUAL;
    if (*last != '=' || last == text || !strchr("<>=!", last[-1]))
        return last;
    *relation = last[-1] == '<'   ? SWO_AT_MOST
                : last[-1] == '>' ? SWO_AT_LEAST
                : last[-1] == '!' ? SWO_UNEQUAL
                                  : SWO_EQUAL;
    return last - 1;
}

enum swo_status swo_rule_parse(const char *text, struct swo_rule *rule, struct swo_error *err)
{
    *rule = (struct swo_rule){0};
    const char *end = text + strlen(text), *last = NULL;
    for (const char *at = text; at < end; at++)
        if (strchr("<>=", *at))
            last = at;
    if (!last)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_rule", example,
                             "the rule '%.300s' has no operator", text);
    char *name = trimmed(text, parse_relation(text, last, &rule->relation));
    char *limit = trimmed(last + 1, end);
    enum swo_status status = SWO_OK;
    if (!name[0] || strchr("<>=!", name[strlen(name) - 1]))
        status = swo_fail_hint(err, SWO_BAD_INPUT, "bad_rule", example,
                               "the rule '%.300s' needs a name and then one operator", text);
    else if (!parse_limit(limit, rule))
        status = swo_fail_hint(err, SWO_BAD_INPUT, "bad_rule",
                               "end it with a limit such as 1500, 0.6, 60% or 50us",
                               "in the rule '%.300s', '%.100s' is not a number", text, limit);
    free(limit);
    if (status == SWO_OK)
        rule->name = name;
    else
        free(name);
    return status;
}

enum swo_status swo_parse_share(const char *flag, const char *text, double *share,
                                struct swo_error *err)
{
    bool percent = false;
    if (parse_number(text, share, &percent) && *share >= 0 && (percent || *share < 1))
        return SWO_OK;
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "write it like 5% or 0.05",
                         "--%s cannot be '%.100s'", flag, text);
}

static enum swo_outcome outcome(bool always, bool never)
{
    return always ? SWO_PASS : never ? SWO_FAIL : SWO_UNDECIDED;
}

enum swo_outcome swo_rule_decide(struct swo_figure figure, enum swo_relation relation,
                                 struct swo_figure limit)
{
    if (!swo_available(figure) || !swo_available(limit))
        return SWO_UNDECIDED;
    bool below = figure.high<limit.low, above = figure.low> limit.high;
    bool at_most = figure.high <= limit.low, at_least = figure.low >= limit.high;
    switch (relation) {
    case SWO_BELOW:
        return outcome(below, at_least);
    case SWO_AT_MOST:
        return outcome(at_most, above);
    case SWO_ABOVE:
        return outcome(above, at_most);
    case SWO_AT_LEAST:
        return outcome(at_least, below);
    case SWO_EQUAL:
        return outcome(at_most && at_least, below || above);
    case SWO_UNEQUAL:
        return outcome(below || above, at_most && at_least);
    }
    return SWO_UNDECIDED;
}
