package transformer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"searchd/plugins/internal/modelfile"
	"searchd/plugins/sdk"
)

// modules is what follows the layers.
type modules struct {
	// poolFirst takes the first token's row, and not the mean.
	poolFirst bool
	// rootLength multiplies the mean by the square root of the number of tokens.
	rootLength  bool
	poolsPrompt bool
	head        []step
}

// lastName returns the end of a Python class's name.
func lastName(class gjson.Result) string { return class.Str[strings.LastIndex(class.Str, ".")+1:] }

func hasModule(list gjson.Result, kind string) bool {
	return slices.ContainsFunc(list.Array(), func(module gjson.Result) bool { return lastName(module.Get("type")) == kind })
}

// transformerFolder also refuses the modules that cannot run.
func transformerFolder(list gjson.Result) (folder string, _ error) {
	for _, module := range list.Array() {
		switch kind := module.Get("type"); lastName(kind) {
		case "Transformer":
			folder = module.Get("path").Str
		case "Pooling", "Dense", "LayerNorm", "Normalize":
		case "StaticEmbedding":
			return "", errors.New("the model is a static one; set module to builtin:static")
		default:
			return "", fmt.Errorf("the model has the module %q, and only Transformer, Pooling, Dense, LayerNorm and Normalize are supported", kind.Str)
		}
	}
	return folder, nil
}

// readModules follows the list of steps. Without one a model is a transformer and then
// pooling, as in sentence-transformers.
func (m *Model) readModules(list gjson.Result) error {
	pooling := "1_Pooling"
	for i, module := range list.Array() {
		folder := module.Get("path").Str
		switch lastName(module.Get("type")) {
		case "Pooling":
			if pooling = folder; len(m.head) > 0 {
				return errors.New("the model has a module that works on each token before its pooling, which is not supported")
			}
		case "Dense":
			if err := m.readDense(folder); err != nil {
				return err
			}
		case "LayerNorm":
			m.addNorm(path.Join(folder, "model.safetensors"), "norm", 1e-5)
		case "Normalize":
			if i < len(list.Array())-1 { // The last is left to the embedder, which may first cut the vector.
				m.head = append(m.head, step{kind: normalise, out: m.Width()})
			}
		}
	}
	m.poolsPrompt = true
	settings, err := moduleConfig(pooling)
	if _, absent := err.(sdk.Unavailable); absent && !list.Exists() {
		return nil
	} else if err != nil {
		return err
	}
	return m.readPooling(settings)
}

func moduleConfig(folder string) (gjson.Result, error) {
	file := path.Join(folder, "config.json")
	settings, err := modelfile.JSON(file)
	if err == nil && !settings.Exists() {
		// Guessing would give vectors that look fine and are not the model's.
		err = sdk.Unavailable("it has no " + file + "; copy the model with its folders")
	}
	return settings, err
}

func (m *Model) readPooling(settings gjson.Result) error {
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
		m.poolFirst = true
	case "mean", "mean_tokens":
	case "mean_sqrt_len_tokens":
		m.rootLength = true
	default:
		return fmt.Errorf("the model's pooling is %q, and only mean or CLS is supported", mode)
	}
	m.poolsPrompt = m.poolFirst || settings.Get("include_prompt").Type != gjson.False
	return nil
}

func (m *Model) readDense(folder string) error {
	settings, err := moduleConfig(folder)
	if err != nil {
		return err
	}
	if err := cmp.Or(require(settings, "use_residual", "false"), require(settings, "module_input_name", "sentence_embedding")); err != nil {
		return err
	}
	activation := cmp.Or(lastName(settings.Get("activation_function")), "Tanh")
	return m.addLinear(path.Join(folder, "model.safetensors"), "linear", int(settings.Get("out_features").Int()), activation)
}

// readClassifier gives a cross-encoder the head that the transformers library has for its family.
func (m *Model) readClassifier(keys gjson.Result) (err error) {
	file, last := m.path("model.safetensors"), "classifier.out_proj"
	m.poolFirst, m.poolsPrompt = true, true
	switch m.family {
	case families["bert"]:
		last, err = "classifier", m.addLinear(file, "bert.pooler.dense", m.width, "tanh")
	case families["modernbert"]:
		m.poolFirst = keys.Get("classifier_pooling").Str != "mean"
		last, err = "classifier", m.addLinear(file, "head.dense", m.width, cmp.Or(keys.Get("classifier_activation").Str, "gelu"))
		m.addNorm(file, "head.norm", m.epsilon)
	default:
		err = m.addLinear(file, "classifier.dense", m.width, "tanh")
	}
	// The library's default is two classes.
	classes := cmp.Or(len(keys.Get("id2label").Map()), int(keys.Get("num_labels").Int()), 2)
	return cmp.Or(err, m.addLinear(file, last, classes, "identity"))
}
