package mpack

import (
	"context"
	"fmt"
	"io"

	"howdah.dev/howdah/internal/digest"
)

// ReceiveOptions are conditions on an upload.
type ReceiveOptions struct {
	// Digest, if given, is what the upload must have.
	Digest string
	// Limits, if given, take the place of the shelf's. One of zero stands for its default.
	Limits *Limits
	// Accept, if given, is called once the body has been read to its end and has
	// passed every check, before anything is kept. Its error is returned as it is.
	Accept func() error
}

// Receive checks a pack or a bundle in one pass over body, and keeps each pack's
// archive durably under its digest, in place of any earlier copy. It stops reading
// at the first problem, and after an error has kept nothing. An error of body or
// of the disk is not a refusal.
func (s *Shelf) Receive(ctx context.Context, body io.Reader, options ReceiveOptions) (*Upload, error) {
	if options.Digest != "" && !digest.Valid(options.Digest) {
		return nil, Errorf(InvalidManifest, "the expected digest is %.80q, but must be %s", options.Digest, digestForm.words)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	limits := s.limits
	if options.Limits != nil {
		limits = options.Limits.orDefault()
	}
	r := newReceiver(ctx, abort, s, limits)
	defer r.close()
	upload, kept, err := r.receive(body, options.Digest)
	// After a fault, whatever was found wrong with the archive is only its echo.
	if fault := context.Cause(ctx); fault != nil {
		return nil, fault
	} else if err != nil {
		return nil, err
	}
	if options.Accept != nil {
		if err := options.Accept(); err != nil {
			return nil, err
		}
	}
	if err := s.keep(kept); err != nil {
		return nil, cannotStore(err)
	}
	return upload, nil
}

func cannotStore(err error) error { return fmt.Errorf("cannot store the upload: %w", err) }

// receiver takes in one upload.
//
// The caller's goroutine does all reading and decompressing, so a refusal never
// waits for more of the body, and nothing reads the body afterwards. Hashing and
// writing follow behind it on three lanes.
//
// The manifest may come last, so until then the upload is treated as both a pack
// and a bundle: its own bytes are spooled, and so is each file that may be a member.
type receiver struct {
	ctx    context.Context
	abort  func(error)
	shelf  *Shelf
	limits Limits

	uploadLane, memberLane, fileLane *lane
	outer, inner                     *scanner
	spools                           []*spool
	upload                           *spool

	// index is the bundle.json in indexDir, once one has been read.
	index    *bundleIndex
	indexDir *node
	members  []*member
	shared   quota // by the members
}

func newReceiver(ctx context.Context, abort func(error), s *Shelf, limits Limits) *receiver {
	r := &receiver{ctx: ctx, abort: abort, shelf: s, limits: limits, shared: quota{limits: limits}}
	r.uploadLane, r.memberLane, r.fileLane = startLane(r.fail), startLane(r.fail), startLane(r.fail)
	r.outer = newScanner(ctx, r.fileLane)
	return r
}

// fail ends the upload if the disk has given an error.
func (r *receiver) fail(err error) {
	if err != nil {
		r.abort(cannotStore(err))
	}
}

func (r *receiver) close() {
	r.uploadLane.stop()
	r.memberLane.stop()
	r.fileLane.stop()
	for _, s := range r.spools {
		discard(s.archive)
		discard(s.cache)
	}
}

func (r *receiver) newSpool() (*spool, error) {
	s, err := newSpool(r.shelf.dir)
	if r.fail(err); err == nil {
		r.spools = append(r.spools, s)
	}
	return s, err
}

// receive returns what the upload holds, and the spools of its packs.
func (r *receiver) receive(body io.Reader, expected string) (_ *Upload, _ []*spool, err error) {
	if r.upload, err = r.newSpool(); err != nil {
		return nil, nil, err
	}
	body = r.uploadLane.tee(&source{body: body, receiver: r}, r.upload)
	err = r.outer.scan(body, r.upload.cache, &quota{limits: r.limits}, r.readFile)
	if err != nil {
		if !r.outer.damaged || expected == "" {
			return nil, nil, err
		}
		// Only the digest can tell whether the damage was done on the way.
		if _, err := io.Copy(io.Discard, body); err != nil {
			return nil, nil, err
		}
	}
	r.uploadLane.wait()
	upload := &Upload{Digest: r.upload.digest()}
	if expected != "" && upload.Digest != expected {
		return nil, nil, Errorf(DigestMismatch, "the upload has the digest %s, not the expected %s", upload.Digest, expected)
	} else if err != nil {
		return nil, nil, err
	}
	for _, m := range r.members {
		// If this is a pack after all, the cache gains these when they are first read.
		r.outer.reserveCache(m.node.file)
	}
	found, err := r.outer.tree.settle()
	if err != nil {
		return nil, nil, err
	}
	if upload.Bundle = found.isBundle(); upload.Bundle {
		return r.finishBundle(upload, found)
	}
	p, err := found.pack()
	if err != nil {
		return nil, nil, err
	}
	p.identify(upload.Digest, r.upload.size)
	upload.Packs = []*Pack{p}
	r.fail(r.outer.cache.Flush())
	return upload, []*spool{r.upload}, nil
}

// source is the body of an upload. It ends the upload if it fails or is too long.
type source struct {
	body     io.Reader
	receiver *receiver
	size     int64
}

func (s *source) Read(p []byte) (int, error) {
	r := s.receiver
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.body.Read(p)
	s.size += int64(n)
	if tooLong := r.limits.checkCompressed(s.size); tooLong != nil {
		r.abort(tooLong)
		return 0, r.ctx.Err()
	}
	if err != nil && err != io.EOF {
		r.abort(fmt.Errorf("cannot read the upload: %w", err))
	}
	return n, err
}
