// The source of embedder.wasm, which is frozen: never build it again. It was made by
//
//     clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry,--strip-all -o embedder.wasm embedder.c
//
// It uses every embedder import of version 1 but those for HTTP. A token is a
// byte, and the model is one attention head, four values wide.
#define IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define S(literal) literal, sizeof literal - 1

IMPORT(input_len) int input_len(void);
IMPORT(input_read) int input_read(int offset, void *ptr, int len);
IMPORT(arg) int arg(const char *key, int key_len, char *ptr, int cap);
IMPORT(describe) void describe(const char *key, int key_len, const char *ptr, int len);
IMPORT(vector) void vector(const float *ptr, int count);
IMPORT(token_count) void token_count(int n);
IMPORT(unavailable) void unavailable(const char *ptr, int len);
IMPORT(model_read) int model_read(const char *name, int name_len, int offset, char *ptr, int cap);
IMPORT(tensor) int tensor(const char *file, int file_len, const char *name, int name_len, int *shape);
IMPORT(tensor_stack) int tensor_stack(const int *handles, int count);
IMPORT(gather) void gather(float *dst, const int *ids, int rows, int table, int then);
IMPORT(matmul) void matmul(float *dst, const float *x, int rows, int weight, int bias, int then);
IMPORT(layer_norm) void layer_norm(float *x, int rows, int gain, int bias, float epsilon);
IMPORT(attention) void attention(float *dst, const float *qkv, int rows, int heads, int head_size);
IMPORT(mean) void mean(float *dst, const float *x, int rows, int columns);

enum { WIDTH = 4, WINDOW = 8 };

static int table, gain, stack;

static void load(void) {
    int shape[2];
    table = tensor(S("model.safetensors"), S("table"), shape);
    gain = tensor(S("model.safetensors"), S("gain"), shape);
    if (!table || !gain) unavailable(S("it has no weights"));
    int parts[] = {table, table, table};
    stack = tensor_stack(parts, 3);
}

EXPORT(searchd_abi_v1) void searchd_abi_v1(void) {}

EXPORT(searchd_describe) int searchd_describe(void) {
    char text[256];
    load();
    describe(S("model"), text, arg(S("model"), text, sizeof text));
    describe(S("version"), text, model_read(S("version"), 0, text, sizeof text));
    describe(S("dimensions"), S("4"));
    describe(S("window"), S("8"));
    describe(S("batch_bytes"), S("64"));
    describe(S("digest"), S("frozen"));
    describe(S("pooling"), S("mean"));
    describe(S("query_prefix"), S("? "));
    describe(S("document_prefix"), S(""));
    describe(S("remote"), S("false"));
    return 0;
}

// A sequence starts with a marker, which is 1 for a query and 0 for a document.
EXPORT(searchd_embed) int searchd_embed(void) {
    static float x[(WINDOW + 1) * WIDTH], qkv[(WINDOW + 1) * 3 * WIDTH], pooled[WIDTH];
    char role = 0;
    load();
    arg(S("role"), &role, 1);
    for (int at = 0, len; at < input_len(); at += 4 + len) {
        unsigned char text[WINDOW];
        int ids[WINDOW + 1];
        input_read(at, &len, 4);
        int rows = 1 + input_read(at + 4, text, len < WINDOW ? len : WINDOW);
        ids[0] = role == 'q';
        for (int i = 1; i < rows; i++) ids[i] = text[i - 1] % WIDTH;
        gather(x, ids, rows, table, 0);
        matmul(qkv, x, rows, stack, 0, 2);
        attention(x, qkv, rows, 1, WIDTH);
        gather(x, ids, rows, table, 1);
        layer_norm(x, rows, gain, gain, 0.001f);
        mean(pooled, x, rows, WIDTH);
        vector(pooled, WIDTH);
    }
    return 0;
}

EXPORT(searchd_count_tokens) int searchd_count_tokens(void) {
    for (int at = 0, len; at < input_len(); at += 4 + len) {
        input_read(at, &len, 4);
        token_count(len);
    }
    return 0;
}
