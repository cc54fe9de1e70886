// Package api is how built-in plugins call a model that runs elsewhere: JSON over HTTP with a
// bearer token, tried again while a fault may pass, and in smaller batches if it is too
// large. No error holds the token.
package api

import (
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
	// maxFaults bounds the tries that end in anything but a rate limit.
	maxFaults    = 6
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 16 * time.Second
	maxReply     = 64 << 20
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
type Patience struct{ left, afterAnswer time.Duration }

// ForDocuments outlasts a limit by the minute, for each request anew.
func ForDocuments() *Patience {
	return &Patience{left: 90 * time.Second, afterAnswer: 90 * time.Second}
}

// ForQueries is short and for all of a call's requests together, since somebody is waiting.
func ForQueries() *Patience { return &Patience{left: 2 * time.Second} }

// A reply has no status if the request or its answer was lost.
type reply struct {
	status     int
	body       string
	retryAfter time.Duration
}

// Post sends one request, which it repeats while the fault may pass, and returns the reply's body.
func (c *Client) Post(body []byte, p *Patience) (string, error) {
	return c.retry(p, func() (reply, error) { return c.send(body) }, sdk.Sleep)
}

func (c *Client) retry(p *Patience, send func() (reply, error), sleep func(milliseconds int)) (string, error) {
	for faults, backoff := 0, firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		r, err := send()
		var why string
		switch {
		case err != nil:
			why = "no answer from " + c.Host + " (" + c.redact(err.Error()) + "): check that it is running, and the option url"
		case r.status == 200:
			p.left = max(p.left, p.afterAnswer)
			return r.body, nil
		default:
			if why, err = c.judge(r); err != nil {
				return "", err
			}
		}
		if r.status != 429 {
			faults++
		}
		wait := max(r.retryAfter, backoff)
		if faults == maxFaults || wait > p.left {
			if r.retryAfter > 0 {
				why += ": try again in " + r.retryAfter.String()
			} else if r.status == 429 {
				why += ": try again later, lower the plugin's concurrency, or raise the endpoint's limit"
			}
			return "", sdk.Unavailable(why)
		}
		p.left -= wait
		sleep(int(wait.Milliseconds()))
	}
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
