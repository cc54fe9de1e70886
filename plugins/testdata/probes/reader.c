// This uses what the reader of a new project does not. Its twins in other languages do the same.
#include "sdk/searchd.h"

static int post(sd_str url, sd_str body) {
    char reply[1024];
    sd_sleep(0);
    sd_request r = sd_http_open(SD("POST"), url, SD("Language: en\n"), body.len);
    sd_http_write(r, body.ptr, body.len);
    int status = sd_http_status(r), len;
    if (status < 0) return sd_http_fail(r);
    if (status != 200) return sd_fail((sd_str){reply, sd_http_header(r, SD("Reason"), reply, sizeof reply)});
    while ((len = sd_http_read(r, reply, sizeof reply)) > 0) sd_host_text(reply, len);
    if (len < 0) return sd_http_fail(r);
    sd_http_close(r);
    return 0;
}

static int read_file(void) {
    static char content[64 << 10], address[256];
    sd_str text = {content, sd_file_read_at(0, content, sd_file_size())};
    sd_str url = {address, sd_arg(SD("option.url"), address, sizeof address)};
    if (sd_has_prefix(text, SD("post"))) return post(url, text);
    sd_file_note(text);
    sd_file_document(SD("a"));
    sd_file_media_type(SD_PAGES);
    sd_file_title(text);
    sd_file_at(SD("2026-03-01"));
    sd_file_field(SD("text"), text);
    sd_file_field_json(SD("seen"), SD("true"));
    sd_file_heading(0, text);
    sd_file_paragraph(text);
    sd_file_page_break();
    sd_file_heading(9, text);
    sd_file_attachment(SD("copy.bin"), text.ptr, text.len);
    return 0;
}

SD_READER(read_file)
