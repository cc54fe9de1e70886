// This chunker starts a section at each line that begins with a marker.
#include "sdk/searchd.h"

static int chunk(sd_document *d) {
    char option[64];
    sd_str marker = {option, sd_arg(SD("option.marker"), option, sizeof option)};
    if (marker.len > (int)sizeof option) return sd_fail(SD("the option marker has more than 64 bytes"));
    if (marker.len < 0) marker = SD("Q:");

    int start = 0;
    for (int next = 0; next < d->text.len;) {
        int from = next;
        sd_str line = sd_line(d->text, &next);
        if (sd_has_prefix(line, marker)) {
            sd_pack(d, start, from); // The text so far goes to the section before.
            sd_section(d, SD(""), sd_trim(sd_slice(line, marker.len, line.len)));
            start = from;
        }
    }
    sd_pack(d, start, d->text.len);
    return 0;
}

SD_CHUNKER(chunk)
