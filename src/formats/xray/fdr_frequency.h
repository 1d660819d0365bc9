/* The frequency of an FDR log's counter, as the wall times of its buffers show it. The header's is
 * often the processor's top speed instead. */
#ifndef TC_FORMATS_XRAY_FDR_FREQUENCY_H
#define TC_FORMATS_XRAY_FDR_FREQUENCY_H

#include "formats/xray/fdr_buffers.h"

/* Sets the timer's `measured_hz` if the buffers suffice, and leaves them in order of wall time. */
enum tc_status tc_fdr_measure_frequency(struct tc_fdr_buffers *buffers, struct tc_timer *timer,
                                        struct tc_error *err);

#endif
