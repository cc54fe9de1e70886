// This uses what the chunker of a new project does not. Its twins in other languages do the same.
#include "sdk/searchd.h"

static int chunk(sd_document *d) {
    if (sd_has_prefix(d->text, SD("decline"))) return sd_decline();
    static char made[16 << 10];
    int space = 0;
    while (d->text.ptr[space] != ' ') space++;
    sd_pack(d, 0, d->text.len);
    sd_section(d, SD("made"), SD(""));
    sd_pack_text(d, (sd_str){made, sd_arg(SD("option.made"), made, sizeof made)}, space, d->text.len);
    return 0;
}

SD_CHUNKER(chunk)
