package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"searchd/plugins/embedders/internal/modelfile"
	"searchd/plugins/embedders/internal/wordpiece"
	"searchd/plugins/sdk"
)

// maxWindow is the most rows that a kernel takes.
const maxWindow = 8192

// A config is what a model's small files say.
type config struct {
	folder string // of the transformer's files, within the model

	width, inner, layers, heads int
	epsilon                     float32
	window                      int // with the two markers
	lowercase                   bool

	poolFirst  bool // take the first token's row, not the mean
	poolPrefix bool
}

func readConfig() (*config, error) {
	bert, err := modelfile.JSON("config.json")
	if err != nil {
		return nil, err
	}
	c := &config{poolPrefix: true}
	if err := c.readModules(); err != nil {
		return nil, err
	}
	if c.folder != "" {
		if bert, err = modelfile.JSON(c.path("config.json")); err != nil {
			return nil, err
		}
	}
	if !bert.Exists() {
		return nil, sdk.Unavailable("it has no config.json; set the option model to a sentence-transformers model")
	}
	if err := c.readArchitecture(bert); err != nil {
		return nil, err
	}
	return c, c.readWindow()
}

func (c *config) path(file string) string { return path.Join(c.folder, file) }

func (c *config) readArchitecture(bert gjson.Result) error {
	for _, want := range []struct{ key, value, unset string }{
		{"model_type", "bert", bert.Get("architectures.0").Str},
		{"hidden_act", "gelu", "gelu"},
		{"position_embedding_type", "absolute", "absolute"},
		{"is_decoder", "false", "false"},
	} {
		if got := cmp.Or(bert.Get(want.key).String(), want.unset); got != want.value {
			return fmt.Errorf("the model's %s is %q, and only %q is supported; choose a BERT model", want.key, got, want.value)
		}
	}
	for _, size := range []struct {
		key   string
		value *int
	}{
		{"hidden_size", &c.width}, {"intermediate_size", &c.inner}, {"num_hidden_layers", &c.layers},
		{"num_attention_heads", &c.heads}, {"max_position_embeddings", &c.window},
	} {
		*size.value = int(bert.Get(size.key).Int())
		if *size.value < 1 {
			return fmt.Errorf("config.json needs a positive %s", size.key)
		}
	}
	if c.width%c.heads != 0 {
		return errors.New("config.json has a hidden_size that is not a multiple of num_attention_heads")
	}
	c.epsilon = float32(cmp.Or(bert.Get("layer_norm_eps").Num, 1e-12))
	return nil
}

// readModules follows the list of steps. Without one a model is a transformer
// and then pooling, as in sentence-transformers.
func (c *config) readModules() error {
	modules, err := modelfile.JSON("modules.json")
	if err != nil {
		return err
	}
	pooling := "1_Pooling"
	for _, module := range modules.Array() {
		kind := module.Get("type").Str
		switch kind[strings.LastIndex(kind, ".")+1:] {
		case "Transformer":
			c.folder = module.Get("path").Str
		case "Pooling":
			pooling = module.Get("path").Str
		case "Normalize":
		case "StaticEmbedding":
			return errors.New("the model is a static one; set module to builtin:static")
		default:
			return fmt.Errorf("the model has the module %q, and only Transformer, Pooling and Normalize are supported", kind)
		}
	}
	pooling = path.Join(pooling, "config.json")
	settings, err := modelfile.JSON(pooling)
	switch {
	case err != nil:
		return err
	case settings.Exists():
		return c.readPooling(settings)
	case modules.Exists():
		// Guessing would give vectors that look fine and are not the model's.
		return sdk.Unavailable("it has no " + pooling + "; copy the model with its folders")
	}
	return nil
}

func (c *config) readPooling(settings gjson.Result) error {
	var modes []string
	for _, mode := range settings.Get("pooling_mode").Array() {
		modes = append(modes, mode.Str)
	}
	settings.ForEach(func(key, on gjson.Result) bool {
		if mode, ok := strings.CutPrefix(key.Str, "pooling_mode_"); ok && on.Bool() {
			modes = append(modes, mode)
		}
		return true
	})
	switch mode := strings.Join(modes, " and "); mode {
	case "cls", "cls_token":
		c.poolFirst = true
	case "mean", "mean_tokens", "mean_sqrt_len_tokens": // the last differs only in length
	default:
		return fmt.Errorf("the model's pooling is %q, and only mean or CLS is supported", mode)
	}
	c.poolPrefix = c.poolFirst || settings.Get("include_prompt").Type != gjson.False
	return nil
}

func (c *config) readWindow() error {
	sentence, err := modelfile.JSON(c.path("sentence_bert_config.json"))
	if err != nil {
		return err
	}
	c.lowercase = sentence.Get("do_lower_case").Bool()
	limit := sentence.Get("max_seq_length").Num
	if limit <= 0 {
		tokeniser, err := modelfile.JSON(c.path("tokenizer_config.json"))
		if err != nil {
			return err
		}
		limit = tokeniser.Get("model_max_length").Num
	}
	c.window = min(c.window, maxWindow)
	if limit > 0 && limit < float64(c.window) {
		c.window = int(limit)
	}
	return nil
}

func (c *config) readTokeniser() (t *wordpiece.Tokeniser, err error) {
	file := c.path("tokenizer.json")
	if text, ok := modelfile.Text(file); ok {
		t, err = wordpiece.FromJSON(text)
	} else {
		file = c.path("vocab.txt")
		text, ok = modelfile.Text(file)
		if !ok {
			return nil, sdk.Unavailable("it has neither tokenizer.json nor vocab.txt; copy the whole model")
		}
		var settings gjson.Result
		if settings, err = modelfile.JSON(c.path("tokenizer_config.json")); err != nil {
			return nil, err
		}
		t, err = wordpiece.FromLines(text, settings.Raw)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", file, err)
	}
	return t, nil
}
