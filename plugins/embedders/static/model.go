package main

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"searchd/plugins/internal/modelfile"
	"searchd/plugins/internal/tokeniser"
	"searchd/plugins/sdk"
)

const (
	// defaultWindow is model2vec's.
	defaultWindow = 512
	// maxWindow is the most rows that a kernel takes.
	maxWindow = 8192
)

// A model is what its files and the options say.
type model struct {
	tokeniser *tokeniser.Tokeniser
	table     sdk.Tensor
	// weights has a factor for each row, or is nil.
	weights                     []float32
	window                      int
	queryPrefix, documentPrefix string
}

// readModel opens the weights last, so that an unsupported model is refused
// before they are downloaded.
func readModel(c sdk.Call) (*model, error) {
	folder, err := readFolder()
	if err != nil {
		return nil, err
	}
	m := new(model)
	if m.window, err = readWindow(); err != nil {
		return nil, err
	}
	file := path.Join(folder, "tokenizer.json")
	text, ok := modelfile.Text(file)
	if !ok {
		return nil, sdk.Unavailable("it has no " + file + "; set the option model to a whole model2vec model")
	}
	if m.tokeniser, err = tokeniser.Unmarked(text); err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", file, err)
	}
	m.queryPrefix, _ = c.Option("query_prefix")
	m.documentPrefix, _ = c.Option("document_prefix")
	if min(m.room(m.queryPrefix), m.room(m.documentPrefix)) < 1 {
		return nil, errors.New("the model's window leaves no room for text; shorten query_prefix and document_prefix")
	}
	if err := m.openTensors(path.Join(folder, "model.safetensors")); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *model) room(prefix string) int { return m.window - m.tokeniser.Count(prefix) }

// readFolder finds the table's folder in the list of steps, if there is a list.
func readFolder() (folder string, _ error) {
	modules, err := modelfile.JSON("modules.json")
	if err != nil {
		return "", err
	}
	for _, module := range modules.Array() {
		switch kind := module.Get("type").Str; kind[strings.LastIndex(kind, ".")+1:] {
		case "StaticEmbedding":
			folder = module.Get("path").Str
		case "Normalize":
		default:
			return "", fmt.Errorf("the model has the module %q, and only StaticEmbedding and Normalize are supported; a transformer needs builtin:bert", kind)
		}
	}
	return folder, nil
}

func readWindow() (int, error) {
	config, err := modelfile.JSON("config.json")
	switch limit := config.Get("max_length"); {
	case err != nil || !limit.Exists():
		return defaultWindow, err
	case limit.Type == gjson.Null:
		return maxWindow, nil
	case limit.Num >= 1:
		return int(min(limit.Num, maxWindow)), nil
	}
	return 0, errors.New("config.json needs a positive max_length")
}

func (m *model) openTensors(file string) error {
	var ok bool
	m.table, ok = sdk.OpenTensor(file, "embeddings")
	if !ok {
		m.table, ok = sdk.OpenTensor(file, "embedding.weight")
		if !ok {
			return sdk.Unavailable("it has no " + file + ` with the tensor "embeddings"; set the option model to a whole model2vec model`)
		}
	}
	tokens := m.tokeniser.Size()
	if m.table.Rows != tokens {
		return fmt.Errorf("the model has %d vectors for %d tokens; choose one whose vocabulary is not quantised", m.table.Rows, tokens)
	}
	if _, ok := sdk.OpenTensor(file, "mapping"); ok {
		return errors.New("the model maps tokens to other rows; choose one whose vocabulary is not quantised")
	}
	if weights, ok := sdk.OpenTensor(file, "weights"); ok {
		if weights.Rows != 1 || weights.Columns != tokens {
			return fmt.Errorf(`the tensor "weights" is %d by %d, which does not fit %d tokens`, weights.Rows, weights.Columns, tokens)
		}
		m.weights = make([]float32, tokens)
		sdk.Gather(m.weights, []int32{0}, weights, sdk.Store)
	}
	return nil
}
