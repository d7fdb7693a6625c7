/* A task, a span and a region each run briefly 50 times. Their next run never ends. */
#include "recorder/swoscope_recorder.h"
#include "swoscope_counters.h"

int main(void)
{
    swoscope_start();
    swoscope_counters_enable();
    unsigned worker = swoscope_task_create("worker"), job = swoscope_label("job");
    for (unsigned round = 0;; round++) {
        struct swoscope_run run;
        swoscope_poll();
        swoscope_task_switch(worker);
        swoscope_span_begin(job);
        swoscope_flush();
        swoscope_begin(&run, "step");
        for (volatile unsigned i = 0; i < 100 || round == 50; i++) {
        }
        swoscope_end(&run);
        swoscope_span_end(job);
        swoscope_idle();
        swoscope_flush();
    }
}
