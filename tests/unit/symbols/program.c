/* Something of each kind that the symbol reader has to name. */
#include <stdbool.h>
#include <stdint.h>

enum mode {
    REVERSE = -1,
    FORWARD = 1
};

struct motor {
    uint8_t id;
    struct {
        float gain;
        int16_t errors[3];
    } pid;
    union {
        uint32_t raw;
        uint8_t octets[4];
    };
    unsigned enabled : 1;
    enum mode mode;
};

volatile struct motor motor;
volatile int16_t grid[4][5];
volatile bool ready;
char *volatile message;

float run_filter(float input);

static inline __attribute__((always_inline)) int square(int x)
{
    return x * x + grid[1][x & 3];
}

static inline __attribute__((always_inline)) int energy(int x)
{
    return square(x) + square(motor.id);
}

/* The linker drops this one. It is long enough to lie over real code from address 0. */
void never_called(void)
{
#pragma GCC unroll 40
    for (int i = 0; i < 40; i++)
        grid[i & 3][0] = (int16_t)energy(i + motor.id);
}

__attribute__((section(".fast"), noinline)) int from_ram(int x)
{
    return energy(x) + 1;
}

void SysTick_Handler(void)
{
    static volatile uint32_t ticks;
    ticks++; /* the located line */
}

void TIM2_IRQHandler(void)
{
    motor.pid.gain = run_filter(motor.pid.gain);
}

void usart1_isr(void)
{
    message = "hello";
}

void EXTI0(void)
{
    ready = true;
}

int main(void)
{
    for (;;)
        motor.raw = from_ram(energy(motor.mode));
}
