/* The chip's serial-wire debug port and memory access ports (Arm Debug Interface v5 and v6). */
#ifndef BOARD_PROBE_ADI_H
#define BOARD_PROBE_ADI_H

#include <stdbool.h>
#include <stdint.h>

#define ADI_MAX_APS 3

/* As the three acknowledge bits read on the wire. */
enum adi_ack {
    ADI_OK = 1,
    ADI_FAULT = 4,
    ADI_NO_REPLY = 7,
};

enum adi_dp_register {
    DP_DPIDR = 0x0, /* ABORT when written */
    DP_CTRL_STAT = 0x4,
    DP_SELECT = 0x8, /* RESEND when read */
    DP_RDBUFF = 0xC, /* TARGETSEL when written */
};

/* The low bits of an SWD request, which CMSIS-DAP uses too; bits 3:2 are the register address. */
#define ADI_REQUEST_AP 0x1u
#define ADI_REQUEST_READ 0x2u
#define ADI_REQUEST_ADDRESS 0xCu

#define ADI_CSW_CACHEABLE (1u << 27)

struct pacer;

struct adi {
    struct pacer *pacer;
    bool connected; /* the debug cable is on */
    uint32_t swd_hz;
    unsigned pc_samples; /* in this probe command */
    uint32_t ctrl_stat, select, read_buffer;
    uint32_t target; /* the last TARGETSEL */
    struct {
        uint32_t csw, tar;
    } ap[ADI_MAX_APS];
    uint32_t second_core_dhcsr;
};

void adi_init(struct adi *adi, struct pacer *pacer);

void adi_set_clock(struct adi *adi, uint64_t hz); /* 0 changes nothing */

/* One SWD transfer. As on the wire, an AP read returns the result of the one before it, and a bus
 * fault shows in the transfer after it. */
enum adi_ack adi_transfer(struct adi *adi, unsigned request, uint32_t *value);

/* A transfer as probe firmware completes it, with its own result and its own fault. */
enum adi_ack adi_transfer_settled(struct adi *adi, unsigned request, uint32_t *value);

/* The same for a register of any AP, by its 8-bit address. */
enum adi_ack adi_ap_register(struct adi *adi, unsigned ap, unsigned address, bool read,
                             uint32_t *value);

/* A bus access of 1, 2 or 4 bytes for probes that drive the AP themselves. It leaves no sticky
 * error behind. */
enum adi_ack adi_memory(struct adi *adi, unsigned ap, uint32_t address, unsigned size, bool read,
                        uint32_t *value);

#endif
