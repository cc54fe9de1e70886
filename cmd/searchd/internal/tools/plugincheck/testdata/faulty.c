// A chunker with the fault that the first letter of its option "fault" names.
#include "searchd.h"

static int chunk(sd_document *d) {
    static char calls = 'a';
    char fault = 0;
    sd_arg(SD("option.fault"), &fault, 1);
    if (fault == 't' && d->text.len == 0) __builtin_trap();
    if (fault == 'd' && d->text.len == 0) return sd_fail(SD("no text"));
    if (fault == 's') calls ^= 1, sd_title(d, (sd_str){&calls, 1});
    if (fault == 'i') sd_section(d, SD("a\nb"), SD(""));
    if (fault == 'r' && d->text.len == 1) sd_section(d, SD("a"), SD("")), sd_section(d, SD("a"), SD(""));
    if (fault == 'l') d->max_tokens *= 4;
    if (fault != 'n') sd_pack(d, 0, sd_shorten(d->text, 9000).len);
    return 0;
}

SD_CHUNKER(chunk)
