#include "chip/parts.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

/* clang-format off */
static const struct swo_part parts[] = {
    {"STM32F1", "M3", "STM32F1", 72},             {"STM32F2", "M3", "STM32F2", 120},
    {"STM32L1", "M3", "STM32L1", 32},             {"STM32F3", "M4", "STM32F3", 72},
    {"STM32F4", "M4", "STM32F4", 168},            {"STM32G4", "M4", "STM32G4", 170},
    {"STM32L4", "M4", "STM32L4", 80},             {"STM32WB", "M4", "STM32WB", 64},
    {"STM32WL", "M4", "STM32WL", 48},             {"STM32F7", "M7", "STM32F7", 216},
    {"STM32H7", "M7", "STM32H7", 480},            {"STM32H72", "M7", "STM32H72", 550},
    {"STM32H73", "M7", "STM32H72", 550},          {"STM32H7A", "M7", "STM32H7A", 280},
    {"STM32H7B", "M7", "STM32H7A", 280},          {"STM32L5", "M33", "STM32L5", 110},
    {"STM32U3", "M33", "STM32U3", 96},            {"STM32U5", "M33", "STM32U5", 160},
    {"STM32H5", "M33", "STM32H5", 250},           {"STM32WBA", "M33", "STM32WBA", 100},
    {"STM32N6", "M55", "STM32N6", 600},           {"STM32F0", "M0", "STM32F0", 48},
    {"STM32C0", "M0+", "STM32C0", 48},            {"STM32G0", "M0+", "STM32G0", 64},
    {"STM32L0", "M0+", "STM32L0", 32},            {"STM32U0", "M0+", "STM32U0", 56},
    {"STM32WB0", "M0+", NULL, 64},                {"STM32WL3", "M0+", NULL, 64},
    {"STM32H7R", "M7", "STM32H7R", 600},          {"STM32H7S", "M7", "STM32H7R", 600},
    {"STM32WBA6", "M33", "STM32WBA6", 100},

    {"MK2", "M4", NULL, 120},                     {"MK6", "M4", NULL, 120},
    {"MK64", "M4", "MK64", 120},                  {"K64", "M4", "MK64", 120},
    {"MKL", "M0+", "MKL", 48},                    {"LPC11", "M0", NULL, 50},
    {"LPC8", "M0+", NULL, 30},                    {"LPC13", "M3", NULL, 72},
    {"LPC17", "M3", "LPC17", 100},                {"LPC18", "M3", NULL, 180},
    {"LPC40", "M4", NULL, 120},                   {"LPC43", "M4", NULL, 204},
    {"LPC54", "M4", NULL, 150},                   {"LPC55", "M33", "LPC55", 150},
    {"MCXN", "M33", NULL, 150},                   {"MIMXRT10", "M7", NULL, 500},
    {"MIMXRT102", "M7", "MIMXRT102", 500},        {"MIMXRT105", "M7", "MIMXRT105", 600},
    {"MIMXRT106", "M7", "MIMXRT106", 600},

    {"nRF51", "M0", "nRF51", 16},                 {"nRF52", "M4", "nRF52", 64},
    {"nRF52832", "M4", "nRF52832", 64},           {"nRF5281", "M4", "nRF5281", 64},
    {"nRF52805", "M4", "nRF5281", 64},            {"nRF52820", "M4", "nRF5281", 64},
    {"nRF5340", "M33", "nRF5340", 128},

    {"SAM3", "M3", NULL, 84},                     {"SAM4", "M4", NULL, 120},
    {"SAMD5", "M4", "SAMD5", 120},                {"SAME5", "M4", "SAMD5", 120},
    {"SAME7", "M7", "SAME7", 300},                {"SAMS7", "M7", "SAME7", 300},
    {"SAMV7", "M7", "SAME7", 300},                {"SAMD1", "M0+", NULL, 48},
    {"SAMD2", "M0+", NULL, 48},                   {"SAMC2", "M0+", NULL, 48},
    {"SAML2", "M0+", NULL, 48},                   {"SAML10", "M23", NULL, 32},
    {"SAML11", "M23", NULL, 32},

    {"EFM32G", "M3", NULL, 32},                   {"EFM32GG", "M3", "EFM32GG", 48},
    {"EFM32GG110", "M3", "EFM32GG", 48},          {"EFM32LG", "M3", "EFM32GG", 48},
    {"EFM32WG", "M4", "EFM32GG", 48},             {"EFM32TG", "M3", NULL, 32},
    {"EFM32TG110", "M3", NULL, 32},               {"EFM32JG", "M3", NULL, 40},
    {"EFM32JG12", "M3", "EFR32MG12", 40},         {"EFM32PG1", "M4", NULL, 40},
    {"EFM32PG12", "M4", "EFR32MG12", 40},         {"EFM32GG11", "M4", NULL, 72},
    {"EFM32GG12", "M4", NULL, 72},                {"EFM32PG2", "M33", NULL, 78},
    {"EFM32ZG", "M0+", NULL, 24},                 {"EFM32HG", "M0+", NULL, 25},
    {"EFM32TG11", "M0+", NULL, 48},               {"EFR32?G1", "M4", NULL, 40},
    {"EFR32?G12", "M4", "EFR32MG12", 40},         {"EFR32?G2", "M33", NULL, 78},

    {"LM3S", "M3", NULL, 50},                     {"TM4C", "M4", "TM4C", 80},
    {"MSPM0", "M0+", NULL, 32},                   {"RP2040", "M0+", "RP2040", 125},
    {"RP235", "M33", "RP235", 150},               {"R7FA2", "M23", NULL, 48},
    {"R7FA6M5", "M33", NULL, 200},                {"R7FA8", "M85", NULL, 480},
    {"M2351", "M23", NULL, 64},                   {"GD32E23", "M23", NULL, 72},
};
/* clang-format on */

const struct swo_part *swo_parts(size_t *count)
{
    *count = SWO_COUNT(parts);
    return parts;
}

static int starts_with(const char *number, const char *prefix)
{
    for (; *prefix; prefix++, number++)
        if (!*number ||
            (*prefix != '?' && tolower((unsigned char)*prefix) != tolower((unsigned char)*number)))
            return 0;
    return 1;
}

const struct swo_part *swo_part_find(const char *number)
{
    if (strncasecmp(number, "ATSAM", 5) == 0)
        number += 2;
    const struct swo_part *best = NULL;
    for (size_t i = 0; i < SWO_COUNT(parts); i++)
        if (starts_with(number, parts[i].prefix) &&
            (!best || strlen(parts[i].prefix) > strlen(best->prefix)))
            best = &parts[i];
    return best;
}
