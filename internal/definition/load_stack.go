package definition

import (
	"errors"
	"io/fs"
	"path"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// LoadOn is Load, with what a stack gives to each of its scripted services: its order of commands and its cluster-env.
func (s *Service) LoadOn(stack *Stack, open Opener) (*pack.Service, error) {
	return s.load(stack.group, open)
}

// shared reads those files of a stack and its ancestors.
func (g *group) shared(open Opener) (order []metainfo.Rule, env metainfo.Config, err error) {
	if g == nil || g == builtIn {
		return nil, env, nil
	}
	if order, env, err = g.parent.shared(open); err != nil {
		return nil, env, err
	}
	files := open(g.archive)
	ownOrder, err := parseFile(files, path.Join(g.Path, metainfo.OrderFile), metainfo.ReadOrder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, env, err
	}
	ownEnv, err := parseFile(files, path.Join(g.Path, metainfo.ConfigDir, pack.ClusterEnv+".xml"), metainfo.ReadConfig)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, env, err
	}
	return append(order, ownOrder...), ownEnv.Inherit(env), nil
}
