// searchd.h is for writing searchd chunkers and readers in C. It is the whole SDK,
// and needs no C library. Include it in one file, which defines the chunker:
//
//     static int chunk(sd_document *d) {
//         sd_pack(d, 0, d->text.len);
//         return 0;
//     }
//     SD_CHUNKER(chunk)
//
// or the reader, which uses the functions named sd_file_ and sd_http_:
//
//     static int read_file(void) {
//         sd_file_text(SD("Every file says this."));
//         return 0;
//     }
//     SD_READER(read_file)
//
// A module imports only what it calls. Build it with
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
SD_IMPORT(decline) void sd_host_decline(void);
SD_IMPORT(input_size) long long sd_host_input_size(void);
SD_IMPORT(input_read_at) int sd_host_input_read_at(long long offset, void *ptr, int len);
SD_IMPORT(document) void sd_host_document(const char *id, int len);
SD_IMPORT(text) void sd_host_text(const char *ptr, int len);
SD_IMPORT(attachment) void sd_host_attachment(const char *name, int name_len, const void *ptr, int len);
SD_IMPORT(http_open) int sd_host_http_open(const char *method, int method_len, const char *url, int url_len, const char *headers, int headers_len, long long length);
SD_IMPORT(http_write) int sd_host_http_write(int handle, const void *ptr, int len);
SD_IMPORT(http_status) int sd_host_http_status(int handle);
SD_IMPORT(http_header) int sd_host_http_header(int handle, const char *name, int name_len, char *ptr, int cap);
SD_IMPORT(http_read) int sd_host_http_read(int handle, void *ptr, int cap);
SD_IMPORT(http_error) int sd_host_http_error(int handle, char *ptr, int cap);
SD_IMPORT(http_close) void sd_host_http_close(int handle);
SD_IMPORT(sleep) void sd_host_sleep(int milliseconds);

// The host's limits. The SDK keeps to those in bytes; the number of sections is yours to watch.
enum { SD_MAX_SECTIONS = 50000, SD_MAX_CHUNK = 32 << 10, SD_MAX_HEADING = 2048, SD_MAX_CONTEXT = 512, SD_MAX_CONTEXTS = 16 };
enum { SD_MAX_FIELD = 1024, SD_MAX_NOTE = 1024, SD_MAX_LEVEL = 6, SD_MAX_NAME = 1024, SD_MAX_MESSAGE = 1024 };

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

// sd_decline passes the file to the next plugin in line: return sd_decline(). It is for a reader
// that has handed over nothing yet, and for a chunker that was chosen by files or media_types.
static inline int sd_decline(void) {
    sd_host_decline();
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

// sd_pack_ adds text as chunks. If the chunker made it, each stands for bytes from to to
// of the document. If not it is those bytes, and each stands for itself.
static inline void sd_pack_(sd_document *d, sd_str text, bool made, int from, int to) {
    int room = sd_room(d), usual = room < SD_MAX_CHUNK / 4 ? room * 4 : SD_MAX_CHUNK, limit = usual;
    for (sd_str rest = sd_trim(text); rest.len > 0;) {
        sd_str piece = sd_trim(sd_slice(rest, 0, sd_cut_(rest, limit)));
        int tokens = piece.len <= room || piece.len <= 4 ? 0 : sd_count_tokens(piece);
        if (tokens > room) {
            limit = (long long)piece.len * room / tokens * 15 / 16;
            continue;
        }
        if (!made) from = piece.ptr - d->text.ptr, to = from + piece.len;
        sd_chunk(d, piece, from, to);
        rest = sd_trim(sd_slice(rest, piece.len, rest.len));
        limit += (usual - limit + 7) / 8;
    }
}

// sd_pack adds bytes from to to of the document to the current section, as
// chunks that fit sd_room. It drops only the white space around them, and cuts
// between paragraphs where it can, else sentences, lines, words or characters.
static inline void sd_pack(sd_document *d, int from, int to) { sd_pack_(d, sd_slice(d->text, from, to), false, from, to); }

// sd_pack_text is sd_pack for a text that the chunker has made, and that stands for bytes from to to.
static inline void sd_pack_text(sd_document *d, sd_str text, int from, int to) { sd_pack_(d, text, true, from, to); }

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

// The rest is for readers.

// The types of text for sd_file_media_type that have no standard name: plain text with the
// headings that sd_file_heading writes, and the same parted by sd_file_page_break.
#define SD_OUTLINE SD("text/vnd.searchd.outline")
#define SD_PAGES SD("text/vnd.searchd.pages")

// sd_file_size returns the number of bytes in the file, which may be far more than memory holds.
static inline long long sd_file_size(void) { return sd_host_input_size(); }

// sd_file_read_at copies len bytes from offset, or as many as are left, and returns how many.
// Each call leaves the guest, so read some kilobytes at a time.
static inline int sd_file_read_at(long long offset, void *buffer, int len) { return sd_host_input_read_at(offset, buffer, len); }

// An sd_lines goes through the file's lines. Give it a buffer and its size, and leave the rest zero.
typedef struct {
    char *buffer;
    int cap;

    // The rest is the SDK's: the buffer has len bytes from offset, of which next are used up.
    long long offset;
    int len, next;
} sd_lines;

// sd_file_line gives the next line, without its LF or CRLF, valid until the next call. It
// returns 1, or 0 after the last line, or -1 for one that does not fit the buffer with its end.
static inline int sd_file_line(sd_lines *lines, sd_str *line) {
    for (;;) {
        int from = lines->next;
        *line = sd_line((sd_str){lines->buffer, lines->len}, &lines->next);
        bool any = lines->next > from;
        if (any && lines->buffer[lines->next - 1] == '\n') return 1;
        if (lines->offset + lines->len == sd_file_size()) return any;
        if (from == 0 && lines->len == lines->cap) return -1;
        lines->offset += from, lines->next = 0;
        lines->len = sd_file_read_at(lines->offset, lines->buffer, lines->cap);
    }
}

// sd_character_ returns the length of the character at s.ptr[at], or 0 if that is not UTF-8.
static inline int sd_character_(sd_str s, int at) {
    const unsigned char *c = (const unsigned char *)s.ptr + at;
    if (c[0] < 0x80) return 1;
    int len = c[0] < 0xc2 || c[0] > 0xf4 ? 0 : c[0] < 0xe0 ? 2 : c[0] < 0xf0 ? 3 : 4;
    if (len == 0 || len > s.len - at) return 0;
    for (int i = 1; i < len; i++)
        if ((c[i] & 0xc0) != 0x80) return 0;
    bool overlong = (c[0] == 0xe0 && c[1] < 0xa0) || (c[0] == 0xf0 && c[1] < 0x90);
    bool no_character = (c[0] == 0xed && c[1] >= 0xa0) || (c[0] == 0xf4 && c[1] >= 0x90);
    return overlong || no_character ? 0 : len;
}

// sd_take_valid_ takes from *rest the UTF-8 at its start, or else the other bytes there, as one U+FFFD.
static inline sd_str sd_take_valid_(sd_str *rest) {
    sd_str s = *rest;
    int at = 0;
    for (int len; at < s.len && (len = sd_character_(s, at)) > 0;) at += len;
    sd_str taken = at > 0 ? sd_slice(s, 0, at) : SD("\xef\xbf\xbd");
    if (at == 0)
        while (at < s.len && sd_character_(s, at) == 0) at++;
    *rest = sd_slice(s, at, s.len);
    return taken;
}

// sd_clean_ copies s to buffer as UTF-8 of at most cap bytes. With one_line, each run of
// white space becomes a space.
static inline sd_str sd_clean_(sd_str s, bool one_line, char *buffer, int cap) {
    int len = 0;
    for (sd_str rest = one_line ? sd_trim(s) : s; rest.len > 0;) {
        sd_str valid = sd_take_valid_(&rest);
        for (int at = 0, size; at < valid.len; at += size) {
            size = sd_character_(valid, at);
            if (len + size > cap) return (sd_str){buffer, len};
            if (!one_line || !sd_is_space(valid.ptr[at]))
                for (int i = 0; i < size; i++) buffer[len++] = valid.ptr[at + i];
            else if (buffer[len - 1] != ' ')
                buffer[len++] = ' ';
        }
    }
    return (sd_str){buffer, len};
}

// sd_file_document ends the current document, and starts the source "file#id". With an empty id
// it is the file's own source, which the functions below start if there is no document yet.
static inline void sd_file_document(sd_str id) {
    char buffer[SD_MAX_NAME];
    id = sd_clean_(id, false, buffer, sizeof buffer);
    sd_host_document(id.ptr, id.len);
}

// sd_file_text appends to the current document. What is not UTF-8 becomes U+FFFD, here and
// below. To pass on blocks that may end within a character, use sd_host_text.
static inline void sd_file_text(sd_str text) {
    while (text.len > 0) {
        sd_str valid = sd_take_valid_(&text);
        sd_host_text(valid.ptr, valid.len);
    }
}

// sd_file_media_type picks the document's chunker. The default is text/plain. The rows of a
// text/csv become records; set that before any text.
static inline void sd_file_media_type(sd_str media_type) { sd_set(SD("media_type"), media_type); }

// sd_file_title sets the document's title, on one line and cut to the limit.
static inline void sd_file_title(sd_str title) {
    char buffer[SD_MAX_HEADING];
    sd_set(SD("title"), sd_clean_(title, true, buffer, sizeof buffer));
}

// sd_file_at sets the document's time, such as "2026-03-01T09:00:00Z". Times are compared as bytes.
static inline void sd_file_at(sd_str at) { sd_set(SD("at"), at); }

// sd_set_named_ sets the key that is prefix and then name. The host refuses any name so long that it is cut here.
static inline void sd_set_named_(sd_str prefix, sd_str name, sd_str value) {
    char key[SD_MAX_NAME];
    __builtin_memcpy(key, prefix.ptr, prefix.len);
    name = sd_clean_(name, false, key + prefix.len, sizeof key - prefix.len);
    sd_set((sd_str){key, prefix.len + name.len}, value);
}

// sd_file_field sets a string field of the document, cut to the limit.
static inline void sd_file_field(sd_str name, sd_str value) {
    char buffer[SD_MAX_FIELD];
    sd_set_named_(SD("field."), name, sd_clean_(value, false, buffer, sizeof buffer));
}

// sd_file_field_json sets a field to a JSON string, number, boolean, or array of those.
static inline void sd_file_field_json(sd_str name, sd_str json) { sd_set_named_(SD("field_json."), name, json); }

// sd_file_note tells the user something about how the file was read.
static inline void sd_file_note(sd_str line) {
    char buffer[SD_MAX_NOTE];
    sd_set(SD("note"), sd_clean_(line, true, buffer, sizeof buffer));
}

// sd_file_attachment hands over a file within the current document, which searchd reads by its name.
static inline void sd_file_attachment(sd_str name, const void *content, int len) {
    char buffer[SD_MAX_NAME];
    name = sd_clean_(name, false, buffer, sizeof buffer);
    sd_host_attachment(name.ptr, name.len, content, len);
}

// sd_file_heading writes one to a document of the type SD_OUTLINE or SD_PAGES. The outermost level is 1.
static inline void sd_file_heading(int level, sd_str text) {
    if ((text = sd_trim(text)).len == 0) return;
    sd_host_text("######", level < 1 ? 1 : level > SD_MAX_LEVEL ? SD_MAX_LEVEL : level);
    while (text.len > 0) {
        int len = 0;
        while (len < text.len && !sd_is_space(text.ptr[len])) len++;
        sd_file_text(SD(" "));
        sd_file_text(sd_slice(text, 0, len));
        text = sd_trim(sd_slice(text, len, text.len));
    }
    sd_file_text(SD("\n\n"));
}

// sd_file_paragraph writes one to such a document. No line of it is taken for a heading or a new page.
static inline void sd_file_paragraph(sd_str text) {
    if ((text = sd_trim(text)).len == 0) return;
    for (int from = 0, to; from < text.len; from = to + 1) {
        for (to = from; to < text.len && text.ptr[to] != '\n' && text.ptr[to] != '\r' && text.ptr[to] != '\f';) to++;
        if (text.ptr[from] == '#') sd_file_text(SD(" "));
        sd_file_text(sd_slice(text, from, to));
        sd_file_text(SD("\n"));
        if (sd_has_prefix(sd_slice(text, to, text.len), SD("\r\n"))) to++;
    }
    sd_file_text(SD("\n"));
}

// sd_file_page_break ends a page of a document of the type SD_PAGES.
static inline void sd_file_page_break(void) { sd_file_text(SD("\f\n")); }

// An sd_request is an HTTP request to a host in the reader's allow_hosts, and then its reply.
// It ends with the call.
typedef struct {
    int handle;
} sd_request;

// SD_UNKNOWN_LENGTH is the length of a body that goes on until sd_http_status.
enum { SD_UNKNOWN_LENGTH = -1 };

// sd_http_open starts a request whose body has length bytes. headers is lines of "Name: value",
// each ending in a line feed. A host that is not granted ends the call.
static inline sd_request sd_http_open(sd_str method, sd_str url, sd_str headers, long long length) {
    return (sd_request){sd_host_http_open(method.ptr, method.len, url.ptr, url.len, headers.ptr, headers.len, length)};
}

// sd_http_write sends part of the body. It returns false if the request has failed, or was
// answered early. sd_http_status tells which.
static inline bool sd_http_write(sd_request r, const void *part, int len) { return sd_host_http_write(r.handle, part, len) == 0; }

// sd_http_status ends the body, waits for the reply, and returns its status, or -1 if there is none.
static inline int sd_http_status(sd_request r) { return sd_host_http_status(r.handle); }

// sd_http_header gives a header of the reply, as sd_arg gives an argument.
static inline int sd_http_header(sd_request r, sd_str name, char *buffer, int cap) {
    return sd_host_http_header(r.handle, name.ptr, name.len, buffer, cap);
}

// sd_http_read copies up to cap bytes of the reply's body, and returns how many: 0 at its end,
// and -1 if it was cut short.
static inline int sd_http_read(sd_request r, void *buffer, int cap) { return sd_host_http_read(r.handle, buffer, cap); }

// sd_http_fail is sd_fail with the reason for a -1: return sd_http_fail(r).
static inline int sd_http_fail(sd_request r) {
    char why[SD_MAX_MESSAGE];
    return sd_fail((sd_str){why, sd_host_http_error(r.handle, why, sizeof why)});
}

// sd_http_close frees the request, and breaks it off if its body has not ended. Call it once.
static inline void sd_http_close(sd_request r) { sd_host_http_close(r.handle); }

// sd_sleep waits, as between two tries of a request. It counts against the timeout.
static inline void sd_sleep(int milliseconds) { sd_host_sleep(milliseconds); }

// SD_READER exports a function int (void), which returns 0 for success.
#define SD_READER(function)                                                     \
    __attribute__((export_name("searchd_abi_v1"))) void searchd_abi_v1(void) {} \
    __attribute__((export_name("searchd_read"))) int searchd_read(void) { return function(); }

#endif
