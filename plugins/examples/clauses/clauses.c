// Clauses cuts a contract, a statute or a standard at its numbered clauses:
// "4.", "4.2", "Article 4", "§ 4". A section's id is its number, and its context
// is the clauses above it. A number counts only if it follows on from the last,
// so a list inside a clause, or a wrapped line that starts with a figure, stays
// text. Numbers may start again after a line such as "Schedule 2".
//
// The option "depth" (1 to 8, default 3) is the deepest level with its own sections.
#include "searchd.h"

enum { MAX_DEPTH = 8, MAX_TITLE = 100, MAX_SKIP = 3 };

typedef struct {
    int parts[MAX_DEPTH], depth;
    // label is the number as it is written, with any word before it.
    sd_str label;
} number;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

// after_word returns the length of word, which is in lower case, if line starts with it.
static int after_word(sd_str line, sd_str word) {
    if (line.len < word.len) return 0;
    for (int i = 0; i < word.len; i++) {
        char c = line.ptr[i];
        if ((c >= 'A' && c <= 'Z' ? c + 'a' - 'A' : c) != word.ptr[i]) return 0;
    }
    return word.len;
}

static bool starts_schedule(sd_str line) {
    if (line.len == 0 || line.len > MAX_TITLE || line.ptr[0] >= 'a' || line.ptr[line.len - 1] == '.') return false;
    return after_word(line, SD("schedule ")) || after_word(line, SD("annex ")) || after_word(line, SD("appendix ")) ||
           after_word(line, SD("exhibit "));
}

static bool read_number(sd_str line, number *n) {
    if (line.len == 0 || (line.ptr[0] >= 'a' && line.ptr[0] <= 'z')) return false;
    int word = after_word(line, SD("article ")) + after_word(line, SD("section ")) + after_word(line, SD("clause ")) + after_word(line, SD("§"));
    int at = word;
    while (at < line.len && line.ptr[at] == ' ') at++;
    bool stop = true;
    for (n->depth = 0; stop && at < line.len && is_digit(line.ptr[at]) && n->depth < MAX_DEPTH; at += stop) {
        int value = 0;
        for (int digits = 0; at < line.len && is_digit(line.ptr[at]) && digits < 3; digits++) value = value * 10 + line.ptr[at++] - '0';
        n->parts[n->depth++] = value;
        n->label = sd_slice(line, 0, at);
        stop = at < line.len && line.ptr[at] == '.';
    }
    if (n->depth == 0 || (at < line.len && !sd_is_space(line.ptr[at]) && line.ptr[at] != ':')) return false;
    return word || stop || n->depth > 1;
}

// follows allows for a few clauses that were struck out. Numbers only rise, so ids differ.
static bool follows(const number *n, const number *last) {
    if (last->depth == 0) return true;
    int level = 0;
    while (level < n->depth && level < last->depth && n->parts[level] == last->parts[level]) level++;
    if (level == n->depth) return false;
    int step = n->parts[level] - (level < last->depth ? last->parts[level] : 0);
    for (int i = level + 1; i < n->depth; i++)
        if (n->parts[i] > 1) return false;
    return step >= 1 && step <= MAX_SKIP;
}

static int append_number(char *id, int len, int n) {
    if (n >= 10) len = append_number(id, len, n / 10);
    id[len] = '0' + n % 10;
    return len + 1;
}

// make_id gives "4.2", or "s1" for the first schedule and "s1.4.2" within it.
static sd_str make_id(char *id, int schedule, const number *n) {
    int len = 0;
    if (schedule) id[0] = 's', len = append_number(id, 1, schedule);
    for (int i = 0; i < n->depth; i++) {
        if (len) id[len++] = '.';
        len = append_number(id, len, n->parts[i]);
    }
    return (sd_str){id, len};
}

static int chunk(sd_document *d) {
    int depth = sd_arg_number(SD("option.depth"), 3);
    if (depth < 1 || depth > MAX_DEPTH) return sd_fail(SD("the option depth must be from 1 to 8"));

    // above[0] is the schedule's heading, and above[i] that of the open clause of depth i.
    sd_str above[MAX_DEPTH + 1] = {0};
    number last = {0}, n;
    int start = 0, sections = 0, schedules = 0;
    bool after_blank = true;
    // item is the last number of a list within the clause, which a blank line ends, or 0.
    int item = 0;
    for (int at = 0; at < d->text.len && sections < SD_MAX_SECTIONS;) {
        int from = at;
        sd_str line = sd_trim(sd_line(d->text, &at));
        bool schedule = sections && after_blank && starts_schedule(line);
        after_blank = line.len == 0;
        if (after_blank) item = 0;
        bool numbered = read_number(line, &n);
        if (numbered && last.depth && n.depth == 1 && is_digit(line.ptr[0]) && n.parts[0] == item + 1 && (item || last.parts[0])) {
            item++;
            continue;
        }
        if (schedule) {
            schedules++;
            n = (number){0};
        } else if (!numbered || n.depth > depth || !follows(&n, &last)) {
            if (sections == 0 && line.len > 0) {
                if (line.len <= MAX_TITLE) sd_title(d, line);
                sd_section(d, SD("preamble"), SD(""));
                sections++;
            }
            continue;
        }
        sd_pack(d, start, from);

        int shared = 0;
        while (shared < n.depth && shared < last.depth && n.parts[shared] == last.parts[shared]) shared++;
        for (int i = shared + 1; i <= MAX_DEPTH; i++) above[i] = SD("");
        above[n.depth] = line.len <= MAX_TITLE ? line : n.label;
        char id[64];
        sd_section(d, make_id(id, schedules, &n), above[n.depth]);
        for (int i = 0; i < n.depth; i++) sd_context(d, above[i]);
        start = from, last = n, item = 0, sections++;
    }
    sd_pack(d, start, d->text.len);
    return 0;
}

SD_CHUNKER(chunk)
