// searchd.h is for writing searchd chunkers in C. It is the whole SDK, and needs
// no C library. Include it in one file, which defines the chunker:
//
//     static int chunk(sd_document *d) {
//         sd_pack(d, 0, d->text.len);
//         return 0;
//     }
//     SD_CHUNKER(chunk)
//
// Build it with
//
//     clang --target=wasm32 -O2 -mbulk-memory -ffreestanding -nostdlib -Wl,--no-entry -o plugin.wasm plugin.c
#ifndef SEARCHD_H
#define SEARCHD_H

#include <stdbool.h>

// The imports of the ABI, for what the functions below leave out.
#define SD_IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
SD_IMPORT(input_len) int sd_host_input_len(void);
SD_IMPORT(input_read) int sd_host_input_read(int offset, char *ptr, int len);
SD_IMPORT(arg) int sd_host_arg(const char *key, int key_len, char *ptr, int cap);
SD_IMPORT(fail) void sd_host_fail(const char *ptr, int len);
SD_IMPORT(log) void sd_host_log(int level, const char *ptr, int len);
SD_IMPORT(section) void sd_host_section(const char *id, int len);
SD_IMPORT(set) void sd_host_set(const char *key, int key_len, const char *ptr, int len);
SD_IMPORT(chunk) void sd_host_chunk(const char *ptr, int len, int from, int to);
SD_IMPORT(count_tokens) int sd_host_count_tokens(const char *ptr, int len);

// The host's limits. The SDK keeps to those in bytes; the number of sections is yours to watch.
enum { SD_MAX_SECTIONS = 50000, SD_MAX_CHUNK = 32 << 10, SD_MAX_HEADING = 2048, SD_MAX_CONTEXT = 512, SD_MAX_CONTEXTS = 16 };

// An sd_str is a piece of UTF-8. It does not end in a zero byte.
typedef struct {
    const char *ptr;
    int len;
} sd_str;

// SD makes an sd_str of a string literal.
#define SD(literal) ((sd_str){"" literal, sizeof literal - 1})

// An sd_document is a chunker's input. It is valid until the chunker returns.
typedef struct {
    // text is the document as it was sent, less any byte order mark. Functions take offsets in it.
    sd_str text;
    // max_tokens is the room for a chunk with its title, context and heading.
    int max_tokens;

    // The rest is the SDK's.
    int skipped, title_tokens, heading_tokens;
} sd_document;

typedef enum { SD_DEBUG, SD_INFO, SD_WARNING, SD_ERROR } sd_level;

// sd_log writes a line to searchd's debug log.
static inline void sd_log(sd_level level, sd_str line) { sd_host_log(level, line.ptr, line.len); }

// sd_fail gives the message that the user sees: return sd_fail(SD("why")).
static inline int sd_fail(sd_str message) {
    sd_host_fail(message.ptr, message.len);
    return 1;
}

// sd_arg copies up to cap bytes of "source", "media_type" or "option.NAME" to
// buffer. It returns the full length, or -1 if the argument is unset.
static inline int sd_arg(sd_str key, char *buffer, int cap) { return sd_host_arg(key.ptr, key.len, buffer, cap); }

// sd_arg_number returns an argument of 1 to 9 digits, fallback if it is unset,
// and -1 if it is anything else.
static inline int sd_arg_number(sd_str key, int fallback) {
    char digits[9];
    int len = sd_arg(key, digits, sizeof digits), n = 0;
    if (len < 0) return fallback;
    if (len == 0 || len > (int)sizeof digits) return -1;
    for (int i = 0; i < len; i++) {
        if (digits[i] < '0' || digits[i] > '9') return -1;
        n = n * 10 + digits[i] - '0';
    }
    return n;
}

static inline bool sd_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// sd_slice returns bytes from to to of s.
static inline sd_str sd_slice(sd_str s, int from, int to) { return (sd_str){s.ptr + from, to - from}; }

static inline bool sd_has_prefix(sd_str s, sd_str prefix) {
    int i = 0;
    while (i < s.len && i < prefix.len && s.ptr[i] == prefix.ptr[i]) i++;
    return i == prefix.len;
}

// sd_trim leaves out the white space at both ends.
static inline sd_str sd_trim(sd_str s) {
    while (s.len > 0 && sd_is_space(s.ptr[0])) s.ptr++, s.len--;
    while (s.len > 0 && sd_is_space(s.ptr[s.len - 1])) s.len--;
    return s;
}

// sd_shorten cuts s to at most limit bytes, between characters.
static inline sd_str sd_shorten(sd_str s, int limit) {
    if (s.len <= limit) return s;
    while (limit > 0 && (s.ptr[limit] & 0xc0) == 0x80) limit--;
    return sd_slice(s, 0, limit);
}

// sd_line returns the line that starts at *at, without its LF or CRLF, and
// moves *at to the next, which is text.len after the last.
static inline sd_str sd_line(sd_str text, int *at) {
    int from = *at, to = from;
    // Eight bytes at a time, until one of them is a line feed.
    for (unsigned long long word; to + 8 <= text.len; to += 8) {
        __builtin_memcpy(&word, text.ptr + to, 8);
        word ^= 0x0a0a0a0a0a0a0a0a;
        if ((word - 0x0101010101010101) & ~word & 0x8080808080808080) break;
    }
    while (to < text.len && text.ptr[to] != '\n') to++;
    *at = to + (to < text.len);
    return sd_slice(text, from, to - (to > from && text.ptr[to - 1] == '\r'));
}

// sd_count_tokens counts as the scope's embedder does. A text never has more tokens than bytes.
static inline int sd_count_tokens(sd_str text) { return sd_host_count_tokens(text.ptr, text.len); }

// sd_set sets any key of the ABI, such as "at", "field.NAME" or "location".
static inline void sd_set(sd_str key, sd_str value) { sd_host_set(key.ptr, key.len, value.ptr, value.len); }

// sd_set_header_ sets what is embedded with every chunk, and returns the room that it takes.
static inline int sd_set_header_(sd_str key, sd_str value, int limit) {
    if (value.len == 0) return 0;
    value = sd_shorten(value, limit);
    sd_set(key, value);
    return sd_count_tokens(value) + 1;
}

// sd_title sets the document's title. Call it before sd_pack, which leaves room for it.
static inline void sd_title(sd_document *d, sd_str title) { d->title_tokens = sd_set_header_(SD("title"), title, SD_MAX_HEADING); }

// sd_section starts a section. An empty id becomes its number, and the heading may be empty too.
static inline void sd_section(sd_document *d, sd_str id, sd_str heading) {
    sd_host_section(id.ptr, id.len);
    d->heading_tokens = sd_set_header_(SD("heading"), heading, SD_MAX_HEADING);
}

// sd_context adds a heading above the current section's, outermost first.
static inline void sd_context(sd_document *d, sd_str heading) { d->heading_tokens += sd_set_header_(SD("context"), heading, SD_MAX_CONTEXT); }

// sd_chunk adds text as one chunk, which stands for bytes from to to of the document.
static inline void sd_chunk(sd_document *d, sd_str text, int from, int to) {
    sd_host_chunk(text.ptr, text.len, d->skipped + from, d->skipped + to);
}

// sd_room returns the tokens left for a chunk of the current section, which
// keeps half of max_tokens however long the headings are.
static inline int sd_room(const sd_document *d) {
    int left = d->max_tokens - d->title_tokens - d->heading_tokens, half = d->max_tokens / 2 + 1;
    return left > half ? left : half;
}

// sd_cut_ returns where to end a chunk of at most limit bytes: at the last of
// the best kind of break in its second half. It keeps at least one character.
static inline int sd_cut_(sd_str s, int limit) {
    if (s.len <= limit) return s.len;
    if (s.len < limit + limit / 4) limit = s.len / 2 + 1; // No tiny last chunk.
    enum { NONE, WORD, LINE, SENTENCE, PARAGRAPH } best = NONE, kind;
    int at = sd_shorten(s, limit).len;
    for (int i = at; i > limit / 2 && best != PARAGRAPH; i--) {
        if (i == s.len || !sd_is_space(s.ptr[i]) || sd_is_space(s.ptr[i - 1])) continue;
        int lines = 0;
        for (int j = i; j < s.len && j < i + 8 && sd_is_space(s.ptr[j]); j++) lines += s.ptr[j] == '\n';
        char last = s.ptr[i - 1];
        kind = lines > 1 ? PARAGRAPH : last == '.' || last == '!' || last == '?' ? SENTENCE : lines ? LINE : WORD;
        if (kind > best) best = kind, at = i;
    }
    if (at == 0)
        do at++;
        while (at < s.len && (s.ptr[at] & 0xc0) == 0x80);
    return at;
}

// sd_pack adds bytes from to to of the document to the current section, as
// chunks that fit sd_room. It drops only the white space around them, and cuts
// between paragraphs where it can, else sentences, lines, words or characters.
static inline void sd_pack(sd_document *d, int from, int to) {
    int room = sd_room(d), usual = room < SD_MAX_CHUNK / 4 ? room * 4 : SD_MAX_CHUNK, limit = usual;
    for (sd_str rest = sd_trim(sd_slice(d->text, from, to)); rest.len > 0;) {
        sd_str piece = sd_trim(sd_slice(rest, 0, sd_cut_(rest, limit)));
        int tokens = piece.len <= room || piece.len <= 4 ? 0 : sd_count_tokens(piece);
        if (tokens > room) {
            limit = (long long)piece.len * room / tokens * 15 / 16;
            continue;
        }
        from = piece.ptr - d->text.ptr;
        sd_chunk(d, piece, from, from + piece.len);
        rest = sd_trim(sd_slice(rest, piece.len, rest.len));
        limit += (usual - limit + 7) / 8;
    }
}

// sd_run_ reads the input into pages of its own, so a malloc can live beside it.
static inline int sd_run_(int (*chunker)(sd_document *)) {
    enum { PAGE = 64 << 10 };
    static unsigned long first, pages;
    int len = sd_host_input_len();
    unsigned long need = len / PAGE + 1, end = __builtin_wasm_memory_size(0);
    if (need > pages) {
        if (first + pages != end) first = end, pages = 0;
        if (__builtin_wasm_memory_grow(0, need - pages) == -1ul) return sd_fail(SD("the document does not fit in the plugin's memory"));
        pages = need;
    }
    char *text = (char *)(first * PAGE);
    sd_host_input_read(0, text, len);
    int skipped = len >= 3 && text[0] == '\xef' && text[1] == '\xbb' && text[2] == '\xbf' ? 3 : 0;
    sd_document d = {.text = {text + skipped, len - skipped}, .max_tokens = sd_arg_number(SD("max_tokens"), 0), .skipped = skipped};
    return chunker(&d);
}

// SD_CHUNKER exports a function int (sd_document *), which returns 0 for success.
#define SD_CHUNKER(function)                                                    \
    __attribute__((export_name("searchd_abi_v1"))) void searchd_abi_v1(void) {} \
    __attribute__((export_name("searchd_chunk"))) int searchd_chunk(void) { return sd_run_(function); }

#endif
