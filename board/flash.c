/* The STM32F4's flash controller (RM0090, section 3), as far as a flash programmer needs it.
 * It locks and erases, at once. Stores to flash always succeed, as if PG were set. */
#include "machine.h"

#define KIB 1024U
#define FLASH_BASE 0x08000000U
#define FLASH_SIZE (1024 * KIB)
#define FLASH_SIZE_IN_KIB 0x1FFF7A22U
#define SECTORS 12

#define FLASH_KEYR 0x40023C04U
#define FLASH_CR 0x40023C10U
#define FLASH_OPTCR 0x40023C14U

#define KEY1 0x45670123U
#define KEY2 0xCDEF89ABU
#define CR_SER BIT(1)
#define CR_MER BIT(2)
#define CR_SNB(cr) ((cr) >> 3 & 0x1F)
#define CR_STRT BIT(16)
#define CR_LOCK BIT(31)
#define OPTCR_UNPROTECTED 0x0FFFAAEDU

static bool present(const struct board *board)
{
    return strcmp(board->part.family, "STM32F4") == 0;
}

void flash_create(struct board *board)
{
    if (present(board))
        memory_patch(board, FLASH_SIZE_IN_KIB, 2, FLASH_SIZE / KIB);
}

/* Four sectors of 16 KiB, one of 64 and the rest of 128. */
static uint32_t sector_offset(unsigned sector)
{
    return sector <= 4 ? sector * 16 * KIB : (sector - 4) * 128 * KIB;
}

static void erase(struct board *board, unsigned first, unsigned end)
{
    for (uint32_t offset = sector_offset(first); offset < sector_offset(end); offset += 4)
        memory_patch(board, FLASH_BASE + offset, 4, UINT32_MAX);
}

static void write_control(struct board *board, uint32_t value)
{
    board->vendor.flash_cr = value & ~(CR_STRT | CR_LOCK);
    board->vendor.flash_unlocked = !(value & CR_LOCK);
    if (!(value & CR_STRT))
        return;
    if (value & CR_MER)
        erase(board, 0, SECTORS);
    else if ((value & CR_SER) && CR_SNB(value) < SECTORS)
        erase(board, CR_SNB(value), CR_SNB(value) + 1);
}

bool flash_read(const struct board *board, uint32_t address, uint32_t *value)
{
    if ((address != FLASH_CR && address != FLASH_OPTCR) || !present(board))
        return false;
    uint32_t control = board->vendor.flash_cr | (board->vendor.flash_unlocked ? 0 : CR_LOCK);
    *value = address == FLASH_CR ? control : OPTCR_UNPROTECTED;
    return true;
}

void flash_write(struct board *board, uint32_t address, uint32_t value)
{
    struct vendor *vendor = &board->vendor;
    if (address == FLASH_KEYR && present(board)) {
        vendor->flash_unlocked |= vendor->flash_key == KEY1 && value == KEY2;
        vendor->flash_key = value;
    } else if (address == FLASH_CR && vendor->flash_unlocked) {
        write_control(board, value);
    }
}
