// Rerank is the built-in reranker for the /rerank endpoints of llama.cpp, vLLM, Cohere, Jina,
// Voyage and Hugging Face's TEI. docs/reranking.md lists its options.
package main

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"searchd/plugins/internal/api"
	"searchd/plugins/sdk"
)

// An endpoint is the plugin's options, checked.
type endpoint struct {
	client *api.Client
	// start is the beginning of every request, up to its list of texts.
	start     string
	batchSize int
}

var remote endpoint

//go:wasmexport searchd_init
func SearchdInit() int32 { return sdk.Run(remote.configure) }

//go:wasmexport searchd_rerank
func SearchdRerank() int32 { return sdk.RunRerank(remote.rerank) }

func main() {}

func (e *endpoint) configure(c sdk.Call) (err error) {
	if e.client, err = api.New(c, "/rerank"); err != nil {
		return err
	}
	switch format, _ := c.Option("format"); format {
	case "", "cohere":
		e.start, e.batchSize = `{"documents":`, 100
		if model, set := c.Option("model"); set {
			e.start = `{"model":` + string(gjson.AppendJSONString(nil, model)) + `,"documents":`
		}
	case "tei":
		e.start, e.batchSize = `{"truncate":true,"texts":`, 32
	default:
		return errors.New(`the option format must be "cohere" or "tei"`)
	}
	if text, set := c.Option("batch_size"); set {
		if e.batchSize, err = strconv.Atoi(text); err != nil || e.batchSize < 1 || e.batchSize > 256 {
			return errors.New("the option batch_size must be from 1 to 256")
		}
	}
	return nil
}

func (e *endpoint) rerank(c sdk.Candidates) error {
	patience := api.ForQueries()
	post := func(texts []string) error {
		body := append(api.AppendList([]byte(e.start), texts), `,"query":`...)
		reply, err := e.client.Post(append(gjson.AppendJSONString(body, c.Query), '}'), patience)
		if err != nil {
			return err
		}
		scores, err := parseScores(reply, len(texts))
		if err != nil {
			return errors.New(e.client.Host + " " + err.Error())
		}
		for _, score := range scores {
			c.Score(score)
		}
		return nil
	}
	for i, text := range c.Texts {
		c.Texts[i] = cmp.Or(text, " ") // Hosted services refuse an empty one.
	}
	return api.PostFitting(c.Call, c.Texts, e.batchSize, post)
}

// parseScores returns count scores in the order of their indexes. Its errors follow a host's name.
func parseScores(body string, count int) ([]float32, error) {
	list := gjson.Parse(body)
	for _, key := range []string{"results", "data"} {
		if inner := list.Get(key); inner.IsArray() {
			list = inner
		}
	}
	if !list.IsArray() || !gjson.Valid(body) {
		return nil, errors.New(`did not answer with JSON that has a list "results": check the options url and format`)
	}
	items := list.Array()
	if len(items) != count {
		return nil, errors.New("gave " + strconv.Itoa(len(items)) + " scores for " + strconv.Itoa(count) + " texts")
	}
	scores, seen := make([]float32, count), make([]bool, count)
	for _, item := range items {
		// A server that speaks Protocol Buffers leaves out an index of 0.
		index, err := strconv.Atoi(cmp.Or(item.Get("index").Raw, "0"))
		if err != nil || index < 0 || index >= count || seen[index] {
			return nil, errors.New("gave a score whose index is missing, repeated or out of range")
		}
		score := item.Get("relevance_score")
		if !score.Exists() {
			score = item.Get("score")
		}
		if score.Type != gjson.Number || !(math.Abs(score.Num) <= math.MaxFloat32) {
			return nil, errors.New("gave a score that is not a finite number")
		}
		scores[index], seen[index] = float32(score.Num), true
	}
	return scores, nil
}
