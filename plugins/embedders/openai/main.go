// Openai is the built-in embedder for any endpoint that answers as OpenAI's
// /embeddings does. docs/models.md lists its options.
package main

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"searchd/plugins/sdk"
)

const maxDimensions = 4096

// An endpoint is the plugin's options, checked.
type endpoint struct {
	// url is never shown, as its query may hold a secret. host is.
	url, host, key              string
	model, name                 string
	queryPrefix, documentPrefix string
	// dimensions is zero if the model's own are wanted.
	dimensions, window, batchSize int
}

var remote endpoint

//go:wasmexport searchd_init
func SearchdInit() int32 { return sdk.Run(remote.configure) }

//go:wasmexport searchd_describe
func SearchdDescribe() int32 { return sdk.RunDescribe(remote.describe) }

//go:wasmexport searchd_embed
func SearchdEmbed() int32 { return sdk.RunEmbed(remote.embedBatch) }

//go:wasmexport searchd_count_tokens
func SearchdCountTokens() int32 {
	return sdk.RunCountTokens(func(_ sdk.Call, text string) (int, error) { return countTokens(text), nil })
}

func main() {}

func (e *endpoint) configure(c sdk.Call) error {
	option := func(name string) string {
		value, _ := c.Option(name)
		return value
	}
	u, err := url.Parse(option("url"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return errors.New(`set the option url to the API's base, with no user or password, such as "http://localhost:11434/v1"`)
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/embeddings") + "/embeddings"
	*e = endpoint{
		url: u.String(), host: u.Host, key: strings.TrimSpace(option("api_key")),
		model: option("model"), name: cmp.Or(option("name"), option("model")),
		queryPrefix: option("query_prefix"), documentPrefix: option("document_prefix"),
		window: 512, batchSize: 64,
	}
	if e.model == "" {
		return errors.New("set the option model to the name that the endpoint knows the model by")
	}
	if strings.ContainsFunc(e.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return errors.New("the secret api_key must be one line of ASCII")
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
	if min(e.room(e.queryPrefix), e.room(e.documentPrefix)) < 1 {
		return errors.New("a prefix fills the window: shorten it, or raise the option window")
	}
	return nil
}

// room is the tokens left for a text after its prefix and a model's two markers.
func (e *endpoint) room(prefix string) int { return e.window - 2 - countTokens(prefix) }

func (e *endpoint) describe(sdk.Call) (sdk.Description, error) {
	d := sdk.Description{
		Model: e.name, Dimensions: e.dimensions, Window: e.room(e.documentPrefix), BatchBytes: 128 << 10,
		QueryPrefix: e.queryPrefix, DocumentPrefix: e.documentPrefix, Remote: true,
	}
	if d.Dimensions == 0 {
		vectors, err := e.post([]string{"dimensions"}, &patience{left: queryPatience})
		if err != nil {
			return d, err
		}
		d.Dimensions = len(vectors[0])
	}
	return d, nil
}

func (e *endpoint) embedBatch(b sdk.Batch) error {
	prefix, p := e.documentPrefix, &patience{left: documentPatience}
	if b.Queries {
		prefix, p.left = e.queryPrefix, queryPatience
	}
	inputs := make([]string, len(b.Texts))
	for i, text := range b.Texts {
		// OpenAI refuses an empty input.
		inputs[i] = cmp.Or(prefix+cutTokens(text, e.room(prefix)), " ")
	}
	for batch := range slices.Chunk(inputs, e.batchSize) {
		if err := e.embed(batch, p, b.Vector); err != nil {
			return err
		}
	}
	return nil
}

// embed recovers from a count of tokens that was too low. It halves a batch
// until the long text is alone, and only then cuts it, so that no vector
// depends on the texts around it.
func (e *endpoint) embed(inputs []string, p *patience, emit func([]float32)) error {
	const shortest = 32
	vectors, err := e.post(inputs, p)
	if _, long := err.(tooLong); long {
		if half := len(inputs) / 2; half > 0 {
			if err := e.embed(inputs[:half], p, emit); err != nil {
				return err
			}
			return e.embed(inputs[half:], p, emit)
		}
		if text := inputs[0]; len(text) > shortest {
			return e.embed([]string{strings.ToValidUTF8(text[:len(text)*3/4], "")}, p, emit)
		}
	}
	for _, vector := range vectors {
		emit(vector)
	}
	return err
}
