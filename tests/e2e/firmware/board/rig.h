/* A program defines program(), whose result both the board and QEMU can report. */
#ifndef RIG_H
#define RIG_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define PRIORITY(irq) (*(volatile uint8_t *)(0xE000E400 + (irq)))
#define NVIC_ISER REGISTER(0xE000E100)
#define NVIC_ISPR REGISTER(0xE000E200)
#define ICSR REGISTER(0xE000ED04)
#define SHPR3 REGISTER(0xE000ED20)
#define APART __attribute__((noinline))

uint32_t program(void);

/* Every exception goes here, unless the program defines the handlers below. */
void on_exception(void);
void on_svc(void);
void on_pendsv(void);

static inline uint32_t mix(uint32_t sum, uint32_t value)
{
    return (sum ^ value) * 16777619 + (sum >> 13);
}

static inline uint32_t exception_number(void)
{
    uint32_t ipsr;
    __asm volatile("mrs %0, ipsr" : "=r"(ipsr));
    return ipsr;
}

static inline void barrier(void)
{
    __asm volatile("dsb\n isb" ::: "memory");
}

#endif
