// Package hadoop talks to running Hadoop daemons through their web interfaces, and
// provides the capabilities that Hadoop's packs name.
package hadoop

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const largestAnswer = 64 << 20

// web goes straight to the daemon, whatever proxy the environment names.
var web = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// RemoteError is an exception that a daemon answered with.
type RemoteError struct{ Exception, Message string }

func (e *RemoteError) Error() string { return e.Exception + ": " + e.Message }

// origin takes a host:port, or a URL.
func origin(address string) string {
	if strings.Contains(address, "://") {
		return strings.TrimRight(address, "/")
	}
	return "http://" + address
}

// setting returns a value of a running daemon's configuration, or "".
func setting(ctx context.Context, address, key string) (string, error) {
	var answer struct{ Property struct{ Value string } }
	err := fetch(ctx, http.MethodGet, origin(address)+"/conf?name="+key, &answer)
	if errors.Is(err, errNotFound) {
		return "", nil
	}
	return strings.TrimSpace(answer.Property.Value), err
}

var errNotFound = errors.New("404 Not Found")

// fetch decodes the answer into a *string as it is, and into anything else as JSON.
func fetch(ctx context.Context, method, url string, into any) error {
	return send(ctx, method, url, "", into)
}

// send is fetch with a body of XML.
func send(ctx context.Context, method, url, xmlBody string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(xmlBody))
	if err != nil {
		return err
	}
	if xmlBody != "" {
		request.Header.Set("Content-Type", "application/xml")
	}
	text, wantsText := into.(*string)
	if !wantsText {
		request.Header.Set("Accept", "application/json")
	}
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", url, err)
	}
	if response.StatusCode != http.StatusOK {
		var answer struct{ RemoteException *RemoteError }
		if json.Unmarshal(body, &answer) == nil && answer.RemoteException != nil {
			return answer.RemoteException
		}
		if response.StatusCode == http.StatusNotFound {
			return fmt.Errorf("%s answered %w", url, errNotFound)
		}
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	if wantsText {
		*text = string(body)
		return nil
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("cannot read %s: %w", url, err)
	}
	return nil
}

// siteValues returns the values of the keys with a prefix in a *-site.xml.
func siteValues(site, prefix string) (values []string, err error) {
	var file struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	if err := xml.Unmarshal([]byte(site), &file); err != nil {
		return nil, fmt.Errorf("cannot read the record: %w", err)
	}
	for _, property := range file.Properties {
		if strings.HasPrefix(property.Name, prefix) {
			values = append(values, property.Value)
		}
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("the record has no %s", prefix)
	}
	return values, nil
}
