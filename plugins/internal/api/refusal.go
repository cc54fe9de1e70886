package api

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"searchd/plugins/sdk"
)

// A sizeRefusal is one that fewer or shorter texts might not get.
type sizeRefusal struct {
	answered string
	blames   blame
}

// A blame says what there was too much of.
type blame int

const (
	// textCount also stands for a refusal in words that are not known here.
	textCount blame = iota
	// textLength is that of one text or of all together, which few endpoints tell apart.
	textLength
	// minuteBudget is the tokens that an account may send in a whole minute.
	minuteBudget
)

func (s sizeRefusal) Error() string { return s.answered }

// final is the error once there is nothing left to make smaller.
func (s sizeRefusal) final() error {
	switch s.blames {
	case textLength:
		return tooLong(s.answered + ", though the text was cut to 32 bytes: shorten the query or the prefix, or raise the endpoint's limit")
	case minuteBudget:
		return sdk.Unavailable(s.answered + " for a single text: send shorter texts, or raise the endpoint's limit")
	}
	return sdk.Unavailable(s.answered + checkOptions)
}

// tooLong is not Unavailable, since a later try would fare no better.
type tooLong string

func (t tooLong) Error() string { return string(t) }

const checkOptions = ": check the options url and model"

// Servers differ in status and code, so their words decide.
var lengthPhrases = []string{
	"too large", "too long", "context length", "context size", "maximum input length", // llama.cpp, Ollama, vLLM, OpenAI
	"tokens per request",  // OpenAI
	"must have less than", // TEI
	"too many tokens",     // Mistral
	"max allowed tokens",  // Voyage
}

// judge describes a reply that is no success. Its error is nil if the same request is worth
// another try.
func (c *Client) judge(r reply) (answered string, _ error) {
	answered = c.Host + " answered " + strconv.Itoa(r.status)
	if r.status == 401 || r.status == 403 {
		// These replies often quote a part of the key.
		return "", sdk.Unavailable(answered + ": check the secret api_key")
	}
	said := c.quote(r.body)
	answered += said
	says := func(phrase string) bool { return strings.Contains(strings.ToLower(said), phrase) }
	switch {
	case r.status == 429 && says("request too large"):
		return "", sizeRefusal{answered, minuteBudget}
	case r.status == 429 && gjson.Get(r.body, "error.code").Str == "insufficient_quota":
		return "", sdk.Unavailable(answered + ": add credit to the account")
	case r.status == 408 || r.status == 429 || r.status > 501:
		// A gateway's "took too long" must not have a text cut.
		return answered, nil
	case slices.ContainsFunc(lengthPhrases, says), r.status == 413 && !says("batch size"):
		return "", sizeRefusal{answered, textLength}
	case r.status == 400 || r.status == 413 || r.status == 422:
		return "", sizeRefusal{answered, textCount}
	case r.status == 500:
		return answered, nil
	}
	return "", sdk.Unavailable(answered + checkOptions)
}

// quote returns the message of an error in JSON, in brackets, or "".
func (c *Client) quote(body string) string {
	if !gjson.Valid(body) {
		return ""
	}
	// Gemini may put its error in a list, and servers built on FastAPI call it a detail.
	for _, path := range []string{"error.message", "error", "message", "0.error.message", "detail", "detail.0.msg"} {
		if message := c.redact(gjson.Get(body, path).Str); message != "" {
			return " (" + strings.ToValidUTF8(message[:min(len(message), 300)], "") + ")"
		}
	}
	return ""
}
