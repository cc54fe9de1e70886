// The source of embedder-rotary.wasm, which is frozen: never build it again. It was made by
//
//     clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry,--strip-all -o embedder-rotary.wasm embedder-rotary.c
//
// It uses what embedder.c does not: a precision, the argument unprompted, and the kernels of
// ModernBERT and MPNet. A token is a byte, and the model is one attention head, four values wide.
#define IMPORT(name) __attribute__((import_module("searchd_v1"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))
#define S(literal) literal, sizeof literal - 1

IMPORT(input_len) int input_len(void);
IMPORT(input_read) int input_read(int offset, void *ptr, int len);
IMPORT(arg) int arg(const char *key, int key_len, char *ptr, int cap);
IMPORT(describe) void describe(const char *key, int key_len, const char *ptr, int len);
IMPORT(vector) void vector(const float *ptr, int count);
IMPORT(token_count) void token_count(int n);
IMPORT(tensor) int tensor(const char *file, int file_len, const char *name, int name_len, int *shape);
IMPORT(tensor_stack) int tensor_stack(const int *handles, int count);
IMPORT(gather) void gather(float *dst, const int *ids, int rows, int table, int then);
IMPORT(matmul) void matmul(float *dst, const float *x, int rows, int weight, int bias, int then);
IMPORT(matmul_int8) void matmul_int8(float *dst, const float *x, int rows, int weight, int bias, int then);
IMPORT(gated_gelu) void gated_gelu(float *dst, float *x, int rows, int columns, int rough);
IMPORT(rotate) void rotate(float *qkv, int rows, int heads, int head_size, float base);
IMPORT(attention_relative) void attention_relative(float *dst, const float *qkv, int rows, int heads, int head_size, int reach, const float *bias, int distances);
IMPORT(mean) void mean(float *dst, const float *x, int rows, int columns);

enum { WIDTH = 4, WINDOW = 8, REACH = 2 };

static int table, gain, twice, thrice;

static void load(void) {
    int shape[2];
    table = tensor(S("model.safetensors"), S("table"), shape);
    gain = tensor(S("model.safetensors"), S("gain"), shape);
    int parts[] = {table, table, table};
    twice = tensor_stack(parts, 2);
    thrice = tensor_stack(parts, 3);
}

EXPORT(searchd_abi_v1) void searchd_abi_v1(void) {}

EXPORT(searchd_describe) int searchd_describe(void) {
    load();
    describe(S("model"), S("rotary"));
    describe(S("dimensions"), S("5"));
    describe(S("window"), S("8"));
    describe(S("document_prefix"), S("! "));
    describe(S("precision"), S("int8"));
    return 0;
}

// A sequence starts with a marker, which stands for the prompt. The last value of a vector is 1 in int8.
EXPORT(searchd_embed) int searchd_embed(void) {
    static const float by_distance[] = {0.5f, 0, -1};
    static float x[(WINDOW + 1) * WIDTH], wide[(WINDOW + 1) * 3 * WIDTH], pooled[WIDTH + 1];
    char precision = 0;
    load();
    arg(S("precision"), &precision, 1);
    int int8 = precision == 'i';
    for (int at = 0, len; at < input_len(); at += 4 + len) {
        unsigned char text[WINDOW];
        int ids[WINDOW + 1];
        input_read(at, &len, 4);
        int rows = 1 + input_read(at + 4, text, len < WINDOW ? len : WINDOW);
        ids[0] = arg(S("unprompted"), 0, 0) < 0;
        for (int i = 1; i < rows; i++) ids[i] = text[i - 1] % WIDTH;
        gather(x, ids, rows, table, 0);
        matmul(wide, x, rows, thrice, 0, 0);
        rotate(wide, rows, 1, WIDTH, 100);
        attention_relative(x, wide, rows, 1, WIDTH, REACH, by_distance, 3);
        matmul(wide, x, rows, twice, 0, 0);
        gated_gelu(x, wide, rows, WIDTH, int8);
        if (int8) matmul_int8(wide, x, rows, table, gain, 0);
        else matmul(wide, x, rows, table, gain, 0);
        mean(pooled, wide, rows, WIDTH);
        pooled[WIDTH] = int8;
        vector(pooled, WIDTH + 1);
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
