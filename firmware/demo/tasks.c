/* A thermostat of three tasks. Its idle task sleeps, or with IDLE_SPINS only looks as if it did. */
#include <stdio.h>

#include "chip.h"
#include "recorder/swoscope_recorder.h"
#include "scheduler.h"

#define STAGE __attribute__((noipa)) /* keeps its own line in a profile */
#define FILTER_TAPS 64
#define SCREEN_WIDTH 128
#define SCREEN_PAGES 8
#define FRAMES_PER_SETPOINT 5

volatile int32_t temperature = 18000, setpoint = 21000, heater; /* thousandths of a degree */
uint8_t screen[SCREEN_PAGES][SCREEN_WIDTH];

static unsigned frame_span, temperature_value;

STAGE static int32_t plan_heating(int32_t error)
{
    int32_t power = 0;
    for (unsigned step = 0; step < 600; step++) {
        power += error >> 4;
        error -= power >> 6;
    }
    return power < 0 ? 0 : power;
}

static void control_task(void)
{
    heater = plan_heating(setpoint - temperature);
}

STAGE static int32_t smooth(int32_t reading)
{
    static int32_t history[FILTER_TAPS];
    for (unsigned pass = 0; pass < 24; pass++) {
        int32_t input = reading;
        for (unsigned tap = 0; tap < FILTER_TAPS; tap++)
            input = history[tap] = input - (input - history[tap]) / 4;
    }
    return history[FILTER_TAPS - 1];
}

static void sensor_task(void)
{
    static int32_t room = 18000;
    room += (setpoint - room) / 6;
    temperature = smooth(room);
}

STAGE static void draw_graph(int32_t level)
{
    for (unsigned page = 0; page < SCREEN_PAGES; page++) {
        for (unsigned x = 0; x < SCREEN_WIDTH; x++) {
            uint32_t shade = (uint32_t)level + x * page;
            for (unsigned pass = 0; pass < 12; pass++)
                shade = shade * 31 + (shade >> 7);
            screen[page][x] = (uint8_t)(screen[page][x] / 2 + shade);
        }
    }
}

static void change_setpoint(void)
{
    char line[40];
    setpoint = setpoint == 21000 ? 19000 : 21000;
    swoscope_message(setpoint == 21000 ? "day mode" : "night mode");
    snprintf(line, sizeof line, "setpoint %d C\n", (int)(setpoint / 1000));
    swoscope_rtt_print(line);
#if __ARM_ARCH_ISA_THUMB >= 2
    console_printf("%s", line);
#endif
}

static void display_task(void)
{
    static unsigned frames;
    swoscope_span_begin(frame_span);
    draw_graph(temperature);
    swoscope_span_end(frame_span);
    swoscope_value(temperature_value, temperature);
    if (++frames % FRAMES_PER_SETPOINT == 0)
        change_setpoint();
}

STAGE static void idle_task(void)
{
    swoscope_flush();
#ifndef IDLE_SPINS
    wait_for_interrupt();
#endif
}

int main(void)
{
    swoscope_rtt_start();
    frame_span = swoscope_label("frame");
    temperature_value = swoscope_label("temperature");
    scheduler_add("control", control_task, 1);
    scheduler_add("sensor", sensor_task, 3);
    scheduler_add("display", display_task, 10);
    scheduler_start(idle_task);
}
