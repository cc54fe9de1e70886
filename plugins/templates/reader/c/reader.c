// This reader makes a document of each card in a file. After the line "CARDS 1", a card is a
// line of the form "author|topic|title|text".
#include "sdk/searchd.h"

static bool is_header(sd_str line) {
    if (sd_has_prefix(line, SD("\xef\xbb\xbf"))) line = sd_slice(line, 3, line.len);
    return line.len == 7 && sd_has_prefix(line, SD("CARDS 1"));
}

// take moves what comes before the next bar from *line to *part, if there is a bar.
static bool take(sd_str *line, sd_str *part) {
    int bar = 0;
    while (bar < line->len && line->ptr[bar] != '|') bar++;
    if (bar == line->len) return false;
    *part = sd_slice(*line, 0, bar);
    *line = sd_slice(*line, bar + 1, line->len);
    return true;
}

// decimal returns the digits of n, valid until the next call.
static sd_str decimal(long long n) {
    static char digits[20];
    int at = sizeof digits;
    do digits[--at] = '0' + n % 10;
    while (n /= 10);
    return (sd_str){digits + at, sizeof digits - at};
}

static int read_cards(void) {
    static char buffer[64 << 10];
    sd_lines lines = {.buffer = buffer, .cap = sizeof buffer};
    sd_str line, author, topic, title;
    int found = sd_file_line(&lines, &line);
    if (found <= 0 || !is_header(line)) return sd_decline(); // The file goes to the next plugin in line.

    for (long long number = 2; (found = sd_file_line(&lines, &line)) > 0; number++) {
        if (line.len == 0) continue;
        if (!take(&line, &author) || !take(&line, &topic) || !take(&line, &title))
            return sd_fail(SD("a line is no card; write it as author|topic|title|text"));
        sd_file_document(decimal(number));
        sd_file_field(SD("author"), author);
        sd_file_field(SD("topic"), topic);
        sd_file_title(title);
        sd_file_text(line);
    }
    return found < 0 ? sd_fail(SD("a line has 64 KiB or more; split that card")) : 0;
}

SD_READER(read_cards)
