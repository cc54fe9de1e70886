// The source of reranker.wasm, which is frozen: never build it again. It was made by
//
//     clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry,--strip-all -o reranker.wasm reranker.c
//
// A score is the length of the query, less the length of the text, plus the first value of the
// model. Once the host remembers a limit on batches, its texts count 100 each and its bytes 1000.
#define IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define S(literal) literal, sizeof literal - 1

IMPORT(input_len) int input_len(void);
IMPORT(input_read) int input_read(int offset, void *ptr, int len);
IMPORT(arg) int arg(const char *key, int key_len, char *ptr, int cap);
IMPORT(score) void score(float value);
IMPORT(unavailable) void unavailable(const char *ptr, int len);
IMPORT(batch_limit) void batch_limit(int texts, int bytes);
IMPORT(tensor) int tensor(const char *file, int file_len, const char *name, int name_len, int *shape);
IMPORT(gather) void gather(float *dst, const int *ids, int rows, int table, int then);

// The limits have one digit, and one that is unset counts as 0.
static int digit(const char *key, int key_len) {
    char value = '0';
    arg(key, key_len, &value, 1);
    return value - '0';
}

EXPORT(searchd_abi_v1) void searchd_abi_v1(void) {}

EXPORT(searchd_rerank) int searchd_rerank(void) {
    int shape[2], first = 0, table = tensor(S("model.safetensors"), S("table"), shape);
    if (!table) unavailable(S("it has no weights"));
    float row[4];
    gather(row, &first, 1, table, 0);
    float base = row[0] + arg(S("query"), 0, 0) + 100 * digit(S("batch_limit.texts")) + 1000 * digit(S("batch_limit.bytes"));
    for (int at = 0, len; at < input_len(); at += 4 + len) {
        input_read(at, &len, 4);
        score(base - len);
    }
    batch_limit(2, 7);
    return 0;
}
