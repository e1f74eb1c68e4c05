package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"howdah.dev/howdah/internal/local/statefile"
	"howdah.dev/howdah/internal/wire"
)

// join trades the token for an identity. An earlier identity is kept until it succeeds.
func (l *Link) join(ctx context.Context) error {
	token, err := wire.ParseJoinToken(l.config.Token)
	if err != nil {
		return fmt.Errorf("cannot join: %w", err)
	}
	// The key is saved first, so that a join whose answer is lost is repeated with the same one.
	pendingPath := filepath.Join(l.config.StateDir, "joining.json")
	var joined identity
	if err = statefile.Load(pendingPath, &joined); errors.Is(err, fs.ErrNotExist) {
		if joined.Key, err = newKey(); err == nil {
			err = statefile.Save(pendingPath, joined)
		}
	}
	if err != nil {
		return err
	}
	joined.Name = l.name
	csr, err := joined.certificateRequest()
	if err != nil {
		return err
	}

	client := l.newClient(pinnedTLS(token.CAFingerprint))
	defer client.CloseIdleConnections()
	err = l.persevere(ctx, func(server string) error {
		answer, err := askForCertificate(ctx, client, server+wire.PathJoin, wire.JoinRequest{Secret: token.Secret, Name: l.name, CSR: csr})
		if err != nil {
			return fmt.Errorf("cannot join %s as %s: %w", server, l.name, err)
		}
		joined.Certificate, joined.CA = answer.Certificate, answer.CA
		return nil
	})
	if err != nil {
		return err
	}
	if joined.caFingerprint() != token.CAFingerprint {
		return errors.New("cannot join: the server answered with a CA that the token does not name")
	}
	if err := l.assume(joined); err != nil {
		return err
	}
	if err := statefile.Save(l.identityPath(), joined); err != nil {
		return err
	}
	l.config.Log.Info("joined", "name", l.name)
	return os.Remove(pendingPath)
}

func askForCertificate(ctx context.Context, client *http.Client, address string, ask any) (answer wire.JoinResponse, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	body, err := json.Marshal(ask)
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+address, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return answer, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return answer, readStatusError(response)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, wire.MaxMessageBytes)).Decode(&answer)
	return answer, err
}
