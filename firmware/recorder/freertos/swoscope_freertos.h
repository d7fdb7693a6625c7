/* FreeRTOS's trace macros, for the recorder. Include this at the end of FreeRTOSConfig.h.
 * See docs/freertos.md. */
#ifndef SWOSCOPE_FREERTOS_H
#define SWOSCOPE_FREERTOS_H

#if !defined(__ASSEMBLER__) && !defined(__IASMARM__)

#include "swoscope_recorder.h"

#if !defined(configUSE_TRACE_FACILITY) || configUSE_TRACE_FACILITY != 1
#error "set configUSE_TRACE_FACILITY to 1 above this include: a task's id is kept in uxTaskNumber"
#endif
#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES > 1
#error "the swoscope recorder follows one core: set configNUMBER_OF_CORES to 1"
#endif

/* Older kernels keep no handle of the idle task, so it is known by its name and priority. */
static inline unsigned swoscope_freertos_id(const char *name, unsigned priority,
                                            const char *idle_name, unsigned name_size)
{
    unsigned same = 0;
    while (name[same] && name[same] == idle_name[same])
        same++;
    swoscope_start();
    if (priority == 0 && !name[same] && (!idle_name[same] || same + 1 == name_size))
        return SWOSCOPE_IDLE;
    return swoscope_task_create(name);
}

/* These expand inside tasks.c, which alone sees the task control block. */
#define traceTASK_CREATE(task)                                                           \
    ((task)->uxTaskNumber = swoscope_freertos_id((task)->pcTaskName, (task)->uxPriority, \
                                                 configIDLE_TASK_NAME, configMAX_TASK_NAME_LEN))
#define traceTASK_DELETE(task) swoscope_task_delete((task)->uxTaskNumber)
#define traceTASK_SWITCHED_IN() swoscope_task_switch(pxCurrentTCB->uxTaskNumber)
#define traceTASK_INCREMENT_TICK(count) swoscope_poll()

#endif

#endif
