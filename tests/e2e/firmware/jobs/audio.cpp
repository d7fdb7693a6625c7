/* "Where does the time go?" Of each 10 ms: 25 % in a template filter, 10 % in a function that runs
 * from RAM, 5 % in a level meter, and 60 % asleep. Each stage works until its time is up, so the
 * shares do not depend on the compiler. */
extern "C" {
#include "chip.h"
}

/* Odd, so that the samples drift through it. */
constexpr uint32_t period = 80001;

static volatile float sink;
static uint32_t deadline;

__attribute__((always_inline)) static inline bool time_is_up()
{
    return SYST_CVR < deadline;
}

template <typename T, int N> class Fir
{
  public:
    __attribute__((noinline, noclone)) T step(T sample)
    {
        T sum;
        do {
            history[next++ % N] = sample;
            sum = dot();
        } while (sink = sum, !time_is_up());
        return sum;
    }

  private:
    __attribute__((always_inline)) T dot() const
    {
        T sum = 0;
        for (int i = 0; i < N; i++)
            sum += history[i] * history[N - 1 - i]; /* the hottest line */
        return sum;
    }

    T history[N];
    unsigned next;
};

static Fir<float, 8> fir;

__attribute__((noinline, long_call, section(".ram_code"))) void mix_channels()
{
    do
        sink = sink / 3;
    while (!time_is_up());
}

__attribute__((noinline)) void measure_level()
{
    do
        sink = sink / 5 + 1;
    while (!time_is_up());
}

void SysTick_Handler()
{
}

static void run_until(uint32_t percent)
{
    deadline = period - period * percent / 100;
}

int main()
{
    SYST_RVR = period - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    for (;;) {
        wait_for_interrupt();
        run_until(25);
        fir.step(0.5F);
        run_until(35);
        mix_channels();
        run_until(40);
        measure_level();
    }
}
