// Package api is how built-in plugins call a model that runs elsewhere: JSON over HTTP with a
// bearer token, tried again while a fault may pass. No error holds the token.
package api

import (
	"cmp"
	"errors"
	"io"
	"net/url"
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
	DocumentPatience = time.Minute
	QueryPatience    = 2 * time.Second
	maxReply         = 64 << 20
)

// A Client calls one route.
type Client struct {
	// url is never shown, as its query may hold a secret. Host is.
	url, key string
	Host     string
}

// New reads the option url, which may already end in route, and the secret api_key.
func New(c sdk.Call, route string) (*Client, error) {
	base, _ := c.Option("url")
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, errors.New(`set the option url to the API's base, with no user or password, such as "http://localhost:11434/v1"`)
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), route) + route
	key, _ := c.Option("api_key")
	if key = strings.TrimSpace(key); strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the secret api_key must be one line of ASCII")
	}
	return &Client{url: u.String(), key: key, Host: u.Host}, nil
}

// A Patience is the time that a call may still spend between tries.
type Patience struct{ Left time.Duration }

// TooLong is a refusal that fewer or shorter texts would not get.
type TooLong string

func (t TooLong) Error() string { return string(t) }

// A reply has no status if the request or its answer was lost.
type reply struct {
	status     int
	body       string
	retryAfter time.Duration
}

// Post sends one request, which it repeats while the fault may pass, and returns the reply's body.
func (c *Client) Post(body []byte, p *Patience) (string, error) {
	for try := 1; ; try++ {
		r, err := c.send(body)
		var why string
		if err != nil {
			why = "no answer from " + c.Host + " (" + c.redact(err.Error()) + "): check that it is running, and the option url"
		} else if r.status == 200 {
			return r.body, nil
		} else {
			why = c.Host + " answered " + strconv.Itoa(r.status)
			if err := c.refusal(r, why); err != nil {
				return "", err
			}
			why += c.quote(r.body)
		}
		wait := max(r.retryAfter, firstBackoff<<(try-1))
		if try == maxTries || wait > p.Left {
			if r.retryAfter > 0 {
				why += ": try again in " + r.retryAfter.String()
			}
			return "", sdk.Unavailable(why)
		}
		p.Left -= wait
		sdk.Sleep(int(wait.Milliseconds()))
	}
}

// PostFitting gives post some texts, and recovers from its TooLong. It halves a batch until
// the long text is alone, and only then cuts it, so that no result depends on the texts around it.
func PostFitting(texts []string, post func([]string) error) error {
	const shortest = 32
	err := post(texts)
	if _, long := err.(TooLong); !long {
		return err
	}
	if half := len(texts) / 2; half > 0 {
		if err := PostFitting(texts[:half], post); err != nil {
			return err
		}
		return PostFitting(texts[half:], post)
	}
	if text := texts[0]; len(text) > shortest {
		return PostFitting([]string{strings.ToValidUTF8(text[:len(text)*3/4], "")}, post)
	}
	return err
}

// AppendList appends texts as a JSON array.
func AppendList(body []byte, texts []string) []byte {
	body = append(body, '[')
	for i, text := range texts {
		if i > 0 {
			body = append(body, ',')
		}
		body = gjson.AppendJSONString(body, text)
	}
	return append(body, ']')
}

// refusal returns nil if the same request is worth another try.
func (c *Client) refusal(r reply, answered string) error {
	said := c.quote(r.body)
	switch {
	case r.status == 401 || r.status == 403:
		// These replies often quote a part of the key.
		return sdk.Unavailable(answered + ": check the secret api_key")
	case r.status == 408 || r.status == 429:
		return nil
	case r.status == 413 || blamesLength(said):
		return TooLong(answered + said)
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
func (c *Client) quote(body string) string {
	if !gjson.Valid(body) {
		return ""
	}
	message := cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "error").Str, gjson.Get(body, "message").Str)
	if message == "" {
		return ""
	}
	message = c.redact(message)
	return " (" + strings.ToValidUTF8(message[:min(len(message), 300)], "") + ")"
}

func (c *Client) redact(message string) string {
	if c.key == "" {
		return message
	}
	return strings.ReplaceAll(message, c.key, "[api_key]")
}

func (c *Client) send(body []byte) (reply, error) {
	headers := []string{"Content-Type: application/json"}
	if c.key != "" {
		headers = append(headers, "Authorization: Bearer "+c.key)
	}
	request := sdk.OpenRequest("POST", c.url, int64(len(body)), headers...)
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
