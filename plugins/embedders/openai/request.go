package main

import (
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"searchd/plugins/sdk"
)

const (
	maxTries     = 6
	firstBackoff = 250 * time.Millisecond
	// These bound the waits of one call. Somebody is waiting for a query.
	documentPatience = time.Minute
	queryPatience    = 2 * time.Second
	maxReply         = 64 << 20
)

// A patience is the time that a call may still spend between tries.
type patience struct{ left time.Duration }

// tooLong is a refusal that fewer or shorter texts would not get.
type tooLong string

func (t tooLong) Error() string { return string(t) }

// A reply has no status if the request or its answer was lost.
type reply struct {
	status     int
	body       string
	retryAfter time.Duration
}

// post embeds inputs in one request, which it repeats while the fault may pass.
func (e *endpoint) post(inputs []string, p *patience) ([][]float32, error) {
	body := e.encode(inputs)
	for try := 1; ; try++ {
		r, err := e.send(body)
		var why string
		if err != nil {
			why = "no answer from " + e.host + " (" + e.redact(err.Error()) + "): check that it is running, and the option url"
		} else if r.status == 200 {
			vectors, err := parseVectors(r.body, len(inputs), e.dimensions)
			if err != nil {
				return nil, errors.New(e.host + " " + err.Error())
			}
			return vectors, nil
		} else {
			why = e.host + " answered " + strconv.Itoa(r.status)
			if err := e.refusal(r, why); err != nil {
				return nil, err
			}
			why += e.quote(r.body)
		}
		wait := max(r.retryAfter, firstBackoff<<(try-1))
		if try == maxTries || wait > p.left {
			if r.retryAfter > 0 {
				why += ": try again in " + r.retryAfter.String()
			}
			return nil, sdk.Unavailable(why)
		}
		p.left -= wait
		sdk.Sleep(int(wait.Milliseconds()))
	}
}

// refusal returns nil if the same request is worth another try.
func (e *endpoint) refusal(r reply, answered string) error {
	said := e.quote(r.body)
	switch {
	case r.status == 401 || r.status == 403:
		// These replies often quote a part of the key.
		return sdk.Unavailable(answered + ": check the secret api_key")
	case r.status == 408 || r.status == 429:
		return nil
	case r.status == 413 || blamesLength(said):
		return tooLong(answered + said)
	case r.status >= 500 && r.status != 501:
		return nil
	}
	return sdk.Unavailable(answered + said + ": check the options url and model")
}

// blamesLength goes by the words, since servers differ in status and code.
func blamesLength(message string) bool {
	message = strings.ToLower(message)
	for _, phrase := range []string{"too large", "too long", "context length", "context size", "tokens per request", "maximum input length"} {
		if strings.Contains(message, phrase) {
			return true
		}
	}
	return false
}

// quote returns the message of an error in JSON, in brackets, or "".
func (e *endpoint) quote(body string) string {
	if !gjson.Valid(body) {
		return ""
	}
	message := cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "error").Str, gjson.Get(body, "message").Str)
	if message == "" {
		return ""
	}
	message = e.redact(message)
	return " (" + strings.ToValidUTF8(message[:min(len(message), 300)], "") + ")"
}

func (e *endpoint) redact(message string) string {
	if e.key == "" {
		return message
	}
	return strings.ReplaceAll(message, e.key, "[api_key]")
}

func (e *endpoint) encode(inputs []string) []byte {
	body := gjson.AppendJSONString([]byte(`{"encoding_format":"float","model":`), e.model)
	if e.dimensions != 0 {
		body = strconv.AppendInt(append(body, `,"dimensions":`...), int64(e.dimensions), 10)
	}
	body = append(body, `,"input":[`...)
	for i, input := range inputs {
		if i > 0 {
			body = append(body, ',')
		}
		body = gjson.AppendJSONString(body, input)
	}
	return append(body, "]}"...)
}

func (e *endpoint) send(body []byte) (reply, error) {
	headers := []string{"Content-Type: application/json"}
	if e.key != "" {
		headers = append(headers, "Authorization: Bearer "+e.key)
	}
	request := sdk.OpenRequest("POST", e.url, int64(len(body)), headers...)
	defer request.Close()
	_, _ = request.Write(body) // Status says why it failed.
	status, err := request.Status()
	if err != nil {
		return reply{}, err
	}
	// A reply that is cut at the limit fails as JSON.
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(request, maxReply)); err != nil {
		return reply{}, err
	}
	return reply{status, text.String(), retryAfter(request.Header("Retry-After"), request.Header("Date"))}, nil
}

// retryAfter reads seconds or a date. A date is measured from the reply's own,
// as a guest has no clock.
func retryAfter(value, date string) time.Duration {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	then, err := time.Parse(time.RFC1123, value)
	now, dateErr := time.Parse(time.RFC1123, date)
	if err != nil || dateErr != nil {
		return 0
	}
	return max(0, then.Sub(now))
}
