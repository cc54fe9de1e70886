// Openai is the built-in embedder for any endpoint that answers as OpenAI's
// /embeddings does. docs/models.md lists its options.
package main

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/tidwall/gjson"

	"searchd/plugins/internal/api"
	"searchd/plugins/sdk"
)

const maxDimensions = 4096

// An endpoint is the plugin's options, checked.
type endpoint struct {
	client                      *api.Client
	model, name                 string
	queryPrefix, documentPrefix string
	// dimensions is zero if the model's own are wanted.
	dimensions, window, batchSize int
	counter                       counter
}

var remote endpoint

//go:wasmexport searchd_init
func SearchdInit() int32 { return sdk.Run(remote.configure) }

//go:wasmexport searchd_describe
func SearchdDescribe() int32 { return sdk.RunDescribe(remote.describe) }

//go:wasmexport searchd_embed
func SearchdEmbed() int32 { return sdk.RunEmbed(remote.embedBatch) }

//go:wasmexport searchd_count_tokens
func SearchdCountTokens() int32 { return sdk.RunCountTokens(remote.countTokens) }

func main() {}

func (e *endpoint) configure(c sdk.Call) error {
	option := func(name string) string {
		value, _ := c.Option(name)
		return value
	}
	client, err := api.New(c, "/embeddings")
	if err != nil {
		return err
	}
	*e = endpoint{
		client: client,
		model:  option("model"), name: cmp.Or(option("name"), option("model")),
		queryPrefix: option("query_prefix"), documentPrefix: option("document_prefix"),
		window: 512, batchSize: 64, counter: counter{named: option("tokeniser") != ""},
	}
	if option("tokenizer") != "" {
		return errors.New("there is no option tokenizer: spell it tokeniser")
	}
	if e.model == "" {
		return errors.New("set the option model to the name that the endpoint knows the model by")
	}
	for _, number := range []struct {
		name        string
		value       *int
		least, most int
	}{{"dimensions", &e.dimensions, 1, maxDimensions}, {"window", &e.window, 16, 1 << 20}, {"batch_size", &e.batchSize, 1, 256}} {
		if text, set := c.Option(number.name); set {
			if *number.value, err = strconv.Atoi(text); err != nil || *number.value < number.least || *number.value > number.most {
				return errors.New("the option " + number.name + " must be from " + strconv.Itoa(number.least) + " to " + strconv.Itoa(number.most))
			}
		}
	}
	if !e.counter.named && e.room() <= max(leastTokens(e.queryPrefix), leastTokens(e.documentPrefix)) {
		return errPrefixFillsWindow
	}
	return nil
}

var errPrefixFillsWindow = errors.New("a prefix fills the window: shorten it, or raise the option window")

// room is the tokens left for a prefix and a text between a model's two markers.
func (e *endpoint) room() int { return e.window - 2 }

func (e *endpoint) countTokens(_ sdk.Call, text string) (int, error) {
	if err := e.counter.load(); err != nil {
		return 0, err
	}
	return e.counter.count(text), nil
}

func (e *endpoint) describe(c sdk.Call) (d sdk.Description, _ error) {
	if err := e.counter.load(); err != nil {
		return d, err
	}
	if e.counter.named && e.room() <= max(e.counter.count(e.queryPrefix), e.counter.count(e.documentPrefix)) {
		return d, errPrefixFillsWindow
	}
	d = sdk.Description{
		Model: e.name, Dimensions: e.dimensions, Window: max(e.room()-e.counter.count(e.documentPrefix), 1), BatchBytes: 128 << 10,
		QueryPrefix: e.queryPrefix, DocumentPrefix: e.documentPrefix, Remote: true,
	}
	if d.Dimensions == 0 {
		err := e.embed(c, []string{"dimensions"}, api.ForQueries(), func(vector []float32) { d.Dimensions = len(vector) })
		return d, err
	}
	return d, nil
}

func (e *endpoint) embedBatch(b sdk.Batch) error {
	if err := e.counter.load(); err != nil {
		return err
	}
	prefix, p := e.documentPrefix, api.ForDocuments()
	if b.Queries {
		prefix, p = e.queryPrefix, api.ForQueries()
	}
	inputs := make([]string, len(b.Texts))
	for i, text := range b.Texts {
		// OpenAI refuses an empty input.
		inputs[i] = cmp.Or(e.counter.join(prefix, text, e.room()), " ")
	}
	return e.embed(b.Call, inputs, p, b.Vector)
}

// embed gives emit each input's vector in turn, from as many requests as it takes.
func (e *endpoint) embed(c sdk.Call, inputs []string, p *api.Patience, emit func([]float32)) error {
	return api.PostFitting(c, inputs, e.batchSize, func(inputs []string) error {
		vectors, err := e.post(inputs, p)
		for _, vector := range vectors {
			emit(vector)
		}
		return err
	})
}

// post embeds inputs in one request.
func (e *endpoint) post(inputs []string, p *api.Patience) ([][]float32, error) {
	body := gjson.AppendJSONString([]byte(`{"encoding_format":"float","model":`), e.model)
	if e.dimensions != 0 {
		body = strconv.AppendInt(append(body, `,"dimensions":`...), int64(e.dimensions), 10)
	}
	reply, err := e.client.Post(append(api.AppendList(append(body, `,"input":`...), inputs), '}'), p)
	if err != nil {
		return nil, err
	}
	vectors, err := parseVectors(reply, len(inputs), e.dimensions)
	if err != nil {
		return nil, errors.New(e.client.Host + " " + err.Error())
	}
	return vectors, nil
}
