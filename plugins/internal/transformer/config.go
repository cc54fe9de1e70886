package transformer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"searchd/plugins/internal/modelfile"
	"searchd/plugins/internal/tokeniser"
	"searchd/plugins/sdk"
)

// maxWindow is the most rows that a kernel takes.
const maxWindow = 8192

// A family is the models whose layers and tensors are alike.
type family struct {
	// prefix is that of the encoder's tensors in a model that was saved with a task's head.
	prefix string
	// words names the table of tokens.
	words string
	// read takes in the keys of config.json that are the family's own.
	read func(c *config, keys gjson.Result) error
	load func(l *loader, c *config, tokens int) layers
}

// families is by model_type.
var families = map[string]*family{
	"bert":        {"bert.", bertWords, (*config).readBERT, loadBERT},
	"roberta":     {"roberta.", bertWords, (*config).readRoBERTa, loadBERT},
	"xlm-roberta": {"roberta.", bertWords, (*config).readRoBERTa, loadBERT},
	"camembert":   {"roberta.", bertWords, (*config).readRoBERTa, loadBERT},
	"mpnet":       {"mpnet.", bertWords, (*config).readRoBERTa, loadMPNet},
	"modernbert":  {"model.", modernWords, (*config).readModernBERT, loadModernBERT},
}

// A config is what the transformer's small files say.
type config struct {
	folder string // of the transformer's files, within the model
	family *family

	width, inner, depth, heads, positions int
	epsilon                               float32
	lowercase                             bool
	// classifies says that it was saved with a head for scores or classes.
	classifies bool

	// padding, unless it is negative, is the id of a token that takes the position of that
	// number, as in RoBERTa. The others count on from there.
	padding int32
	// attention has how each layer of a ModernBERT attends.
	attention func(layer int) rotaryAttention
}

func (c *config) path(file string) string { return path.Join(c.folder, file) }

func (m *Model) readConfig() error {
	keys, err := modelfile.JSON("config.json")
	if err != nil {
		return err
	}
	list, err := modelfile.JSON("modules.json")
	if err != nil {
		return err
	}
	if m.folder, err = transformerFolder(list); err != nil {
		return err
	}
	if m.folder != "" {
		if keys, err = modelfile.JSON(m.path("config.json")); err != nil {
			return err
		}
	}
	if !keys.Exists() {
		return sdk.Unavailable("it has no config.json; set the option model to a sentence-transformers model")
	}
	if err := m.readArchitecture(keys); err != nil {
		return err
	}
	// An embedder may have been trained from a classifier, and still bear its name.
	m.classifies = strings.HasSuffix(keys.Get("architectures.0").Str, "ForSequenceClassification") && !hasModule(list, "Pooling")
	if m.classifies {
		return m.readClassifier(keys)
	}
	return m.readModules(list)
}

func (c *config) readArchitecture(keys gjson.Result) error {
	kind := cmp.Or(keys.Get("model_type").Str, keys.Get("architectures.0").Str)
	if c.family = families[kind]; c.family == nil {
		return fmt.Errorf("the model's model_type is %q; choose a BERT, RoBERTa, XLM-R, MPNet or ModernBERT model", kind)
	}
	for _, size := range []struct {
		key   string
		value *int
	}{
		{"hidden_size", &c.width}, {"intermediate_size", &c.inner}, {"num_hidden_layers", &c.depth},
		{"num_attention_heads", &c.heads}, {"max_position_embeddings", &c.positions},
	} {
		*size.value = int(keys.Get(size.key).Int())
		if *size.value < 1 {
			return fmt.Errorf("config.json needs a positive %s", size.key)
		}
	}
	if c.width%c.heads != 0 {
		return errors.New("config.json has a hidden_size that is not a multiple of num_attention_heads")
	}
	c.padding = -1
	return cmp.Or(require(keys, "is_decoder", "false"), c.family.read(c, keys))
}

// require refuses a key that is set to anything but one value.
func require(keys gjson.Result, key, value string) error {
	if got := cmp.Or(keys.Get(key).String(), value); got != value {
		return fmt.Errorf("the model's %s is %q, and only %q is supported", key, got, value)
	}
	return nil
}

func (c *config) readWindow() (int, error) {
	sentence, err := modelfile.JSON(c.path("sentence_bert_config.json"))
	if err != nil {
		return 0, err
	}
	c.lowercase = sentence.Get("do_lower_case").Bool()
	limit := sentence.Get("max_seq_length").Num
	if limit <= 0 {
		tokeniser, err := modelfile.JSON(c.path("tokenizer_config.json"))
		if err != nil {
			return 0, err
		}
		limit = tokeniser.Get("model_max_length").Num
	}
	window := min(c.positions-int(c.padding)-1, maxWindow)
	if limit > 0 && limit < float64(window) {
		window = int(limit)
	}
	c.positions = window + int(c.padding) + 1
	return window, nil
}

func (c *config) readTokeniser() (t *tokeniser.Tokeniser, err error) {
	file := c.path("tokenizer.json")
	if text, ok := modelfile.Text(file); ok {
		t, err = tokeniser.FromJSON(text)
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
		t, err = tokeniser.FromLines(text, settings.Raw)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", file, err)
	}
	return t, nil
}
