#include "event/repairs.h"

#include "base/digits.h"

#include <inttypes.h>

static const struct {
    const char *noun, *outcome;
} descriptions[TC_REPAIR_KINDS] = {
    [TC_REPAIR_TAIL_EXIT] = {"tail exit", "followed"},
    [TC_REPAIR_TIME_STEPPED_BACK] = {"backward timestamp", "raised"},
    [TC_REPAIR_SKIPPED_FRAME] = {"call", "with no exit (exception, longjmp) ended with a caller"},
    [TC_REPAIR_MISSING_ENTRY] = {"call", "with no entry begun before the log"},
    [TC_REPAIR_STRAY_EXIT] = {"stray exit", "ignored"},
    [TC_REPAIR_OPEN_AT_END] = {"call", "still open at the end"},
    [TC_REPAIR_INFERRED_END] = {"call", "with no exit ended by a guess"},
    [TC_REPAIR_REPEAT] = {"repeated buffer", "counted once"},
    [TC_REPAIR_DAMAGE] = {"damaged record", "skipped"},
    [TC_REPAIR_CUT_SHORT] = {"log", "cut short"},
    [TC_REPAIR_GAP] = {"gap", "left by lost buffers"},
    [TC_REPAIR_OMISSION] = {"omission", "noted by the recorder"},
    [TC_REPAIR_CLOCK_SET_BACK] = {"step", "back of a thread's clock taken out"},
    [TC_REPAIR_REUSED_ID] = {"thread", "with a reused id begun afresh"},
};

static void note_offset(struct tc_repairs *repairs, uint64_t offset) {
    if (offset != 0 && (repairs->first_damage == 0 || offset < repairs->first_damage))
        repairs->first_damage = offset;
}

void tc_repairs_note(struct tc_repairs *repairs, enum tc_repair kind, uint64_t offset) {
    repairs->counts[kind]++;
    note_offset(repairs, offset);
}

void tc_repairs_add(struct tc_repairs *into, const struct tc_repairs *from) {
    for (size_t kind = 0; kind < TC_REPAIR_KINDS; kind++)
        into->counts[kind] += from->counts[kind];
    note_offset(into, from->first_damage);
    into->lost_events += from->lost_events;
    into->lost_ns += from->lost_ns;
    into->lost_facts += from->lost_facts;
    into->has_instants |= from->has_instants;
    into->has_short_buffers |= from->has_short_buffers;
}

bool tc_repairs_any(const struct tc_repairs *repairs, enum tc_repair first) {
    for (size_t kind = first; kind < TC_REPAIR_KINDS; kind++)
        if (repairs->counts[kind] > 0)
            return true;
    return false;
}

void tc_repairs_describe(const struct tc_repairs *repairs, const char *separator,
                         struct tc_output *out) {
    const char *before = "";
    for (size_t kind = 0; kind < TC_REPAIR_KINDS; kind++) {
        const uint64_t count = repairs->counts[kind];
        if (count == 0)
            continue;
        tc_output_format(out, "%s%s %s%s %s", before, tc_count_text(count).text,
                         descriptions[kind].noun, tc_plural(count), descriptions[kind].outcome);
        before = separator;
    }
    if (repairs->first_damage != 0)
        tc_output_format(out, "%sfirst damage at byte %" PRIu64, before, repairs->first_damage);
}
