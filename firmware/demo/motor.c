/* A motor controller, with a simulated motor. It is ordinary firmware: it sets up no trace.
 *
 *   TIM2, 2 kHz       filters the measured current and regulates it; pre-empts SysTick
 *   SysTick, 200 Hz   works out the speed, with many divisions, and regulates it
 *   main()            looks for vibration in each block of samples, reports, and sleeps
 *
 * `motor_speed` is the variable to watch. */
#include "chip.h"

/* Not round, so that neither loop keeps step with the PC samples. */
#define CURRENT_LOOP_HZ 1999
#define SPEED_LOOP_HZ 201
#define TICKS_PER_REPORT (SPEED_LOOP_HZ / 10)
#define TICKS_PER_SETPOINT SPEED_LOOP_HZ
#define TAPS 16
#define BLOCK 64
#define VIBRATION_BINS 10
#define ENCODER_SCALE 60000000 /* rpm times the time between encoder edges */

#ifdef __ARM_FEATURE_IDIV
#define EDGES 96
#else
#define EDGES 16 /* a core with no divider has time for no more */
#endif

/* Kept out of line, so that a profile has something to show. */
#define STAGE __attribute__((noinline))

struct regulator {
    int32_t proportional, integral; /* gains, in 256ths */
    int32_t limit, sum;
};

volatile int32_t motor_speed;    /* rpm, as measured */
volatile int32_t speed_setpoint; /* rpm */
volatile uint32_t ticks;

static volatile int32_t current_setpoint; /* mA */
static volatile int32_t shaft_speed;      /* of the simulated motor, in 256ths of an rpm */
static int16_t blocks[2][BLOCK];
static const int16_t *volatile full_block;

static int32_t clamp(int32_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : value;
}

static int32_t noise(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (int32_t)(state >> 26) - 32;
}

/* Returns the current that flows with `voltage` applied for one period. */
STAGE static int32_t simulate_motor(int32_t voltage)
{
    static int32_t current;
    current += (voltage - shaft_speed / 256 - current) / 8;
    shaft_speed += current - shaft_speed / 1024;
    return current + noise();
}

/* A 16-tap low-pass filter in Q15. */
STAGE static int32_t fir_filter(int32_t sample)
{
    static const int16_t taps[TAPS] = {112,  243,  618,  1293, 2217, 3225, 4089, 4587,
                                       4587, 4089, 3225, 2217, 1293, 618,  243,  112};
    static int16_t history[TAPS];
    static unsigned newest;
    newest = (newest + 1) % TAPS;
    history[newest] = (int16_t)sample;
    int32_t sum = 0;
    for (unsigned i = 0; i < TAPS; i++)
        sum += taps[i] * history[(newest - i) % TAPS];
    return sum >> 15;
}

STAGE static int32_t regulate(struct regulator *regulator, int32_t error)
{
    regulator->sum = clamp(regulator->sum + regulator->integral * error, regulator->limit * 256);
    return clamp((regulator->proportional * error + regulator->sum) / 256, regulator->limit);
}

void TIM2_IRQHandler(void)
{
    static struct regulator current_loop = {.proportional = 96, .integral = 12, .limit = 12000};
    static int32_t voltage;
    static unsigned samples;
    TIM2_SR = 0;
    int32_t current = simulate_motor(voltage);
    voltage = regulate(&current_loop, current_setpoint - fir_filter(current));

    int16_t *block = blocks[samples / BLOCK % 2];
    block[samples++ % BLOCK] = (int16_t)current;
    if (samples % BLOCK == 0)
        full_block = block;
}

/* One division for every encoder edge, where one for their sum would do. */
STAGE static int32_t estimate_speed(void)
{
    int32_t rpm = shaft_speed / 256;
    int32_t period = ENCODER_SCALE / (rpm > 1 ? rpm : 1);
    int32_t sum = 0;
    for (int32_t edge = 0; edge < EDGES; edge++)
        sum += (ENCODER_SCALE * 32) / (period + (edge & 7) - 3) / 32;
    return sum / EDGES;
}

void SysTick_Handler(void)
{
    static const int16_t profile[] = {1500, 3000, 2200, 800};
    static struct regulator speed_loop = {.proportional = 512, .integral = 24, .limit = 4000};
    speed_setpoint = profile[ticks++ / TICKS_PER_SETPOINT % 4];
    int32_t speed = estimate_speed();
    motor_speed = speed;
    current_setpoint = regulate(&speed_loop, speed_setpoint - speed);
}

/* The power at one frequency, by Goertzel's method. `coefficient` is 2 cos(w) in Q12. */
STAGE static float goertzel(const int16_t *block, int32_t coefficient)
{
    int32_t last = 0, before = 0;
    for (unsigned i = 0; i < BLOCK; i++) {
        int32_t next = block[i] + (coefficient * last >> 12) - before;
        before = last;
        last = next;
    }
    float a = (float)last, b = (float)before;
    return a * a + b * b - a * b * (float)coefficient / 4096;
}

STAGE static int32_t measure_vibration(const int16_t *block)
{
    static const int16_t coefficients[VIBRATION_BINS] = {6811, 5793,  4551,  3135,  1598,
                                                         0,    -1598, -3135, -4551, -5793};
    float peak = 0;
    for (unsigned bin = 0; bin < VIBRATION_BINS; bin++) {
        float power = goertzel(block, coefficients[bin]);
        peak = power > peak ? power : peak;
    }
    return (int32_t)(peak / (BLOCK * BLOCK));
}

static void start_loops(void)
{
    SCB_SHPR3 = 0x80U << 24; /* SysTick gives way to TIM2 */
    SYST_RVR = SystemCoreClock / SPEED_LOOP_HZ - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    TIM2_ARR = SystemCoreClock / CURRENT_LOOP_HZ - 1;
    TIM2_CNT = TIM2_ARR / 2; /* out of step with SysTick */
    TIM2_DIER = 1;
    TIM2_CR1 = 1;
    NVIC_ISER0 = 1U << TIM2_IRQ;
}

int main(void)
{
    int32_t vibration = 0;
    uint32_t reported = 0;
    console_printf("motor controller starting\n");
    start_loops();
    for (;;) {
        const int16_t *block = full_block;
        if (block) {
            full_block = 0;
            vibration = measure_vibration(block);
        }
        if (ticks - reported >= TICKS_PER_REPORT) {
            reported += TICKS_PER_REPORT;
            console_printf("speed %d rpm, target %d, vibration %d\n", (int)motor_speed,
                           (int)speed_setpoint, (int)vibration);
        }
        wait_for_interrupt();
    }
}
