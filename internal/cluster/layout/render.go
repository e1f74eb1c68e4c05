package layout

import (
	"cmp"
	"path"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/topology"
)

// render leaves Output nil if the service, or one that it uses, is broken.
func (b *builder) render(service *Service, racks topology.Table) error {
	software := b.software(service)
	input := render.Input{
		Cluster: b.file.Name,
		Service: service.Definition,
		Config:  b.addGenerated(service, b.validConfig(service, service.spec.Config, service.at.At("config"))),
		Members: b.members(service, software),
		Racks:   racks, RackMoves: b.Choices.RackMoves,
		Records: map[string]render.Record{},
	}
	input.Front = b.expose(service, input.Members)
	input.Former = b.former(service, input.Members)
	input.Upgrading = b.Upgrading != nil && b.Upgrading(service.Name, software)
	service.Input = input
	byHand := ""
	for use, used := range service.sources {
		if used.Record == nil {
			return nil
		}
		if input.Records[use] = used.Record; used.Origin == OfFile {
			byHand = use
		}
	}
	if !b.hasRequired(service) || service.broken {
		return nil
	}
	draw := render.Service
	if b.sketch || service.Definition.Scripted != nil {
		draw = render.OnlyRecord
	}
	var err error
	if service.Output, err = draw(input); err != nil {
		// Only a record that is written by hand can lack what its kind should have.
		if byHand != "" {
			service.at.At("uses", byHand).Errorf("%v", err)
		}
		return err
	}
	b.sources[service.Name].Record = service.Record
	for _, conflict := range service.Conflicts {
		for _, setting := range service.settings(conflict.ConfigType, conflict.Key) {
			setting.at.Errorf("%s is set by Howdah: %s", conflict.Key, cmp.Or(conflict.Hint, "it follows from the cluster's shape"))
		}
	}
	return nil
}

func (b *builder) members(service *Service, software render.Software) map[string][]render.Member {
	overrides := b.overrides(service)
	members := map[string][]render.Member{}
	for name, component := range service.Definition.Components {
		key := Key(service.Name, name)
		ids, own := b.ids(key), path.Join(b.file.Name, service.Name, name)
		all := make([]render.Member, 0, len(b.Choices.Hosts[key]))
		for _, hostName := range b.Choices.Hosts[key] {
			host, _ := b.file.Host(hostName)
			facts := b.facts(host)
			all = append(all, render.Member{
				ID: ids[hostName],
				Host: render.Host{
					Name: hostName, Address: facts.Address, IP: facts.IP, CanonicalName: cmp.Or(facts.CanonicalName, facts.Address),
					Rack: host.Rack, MemoryMB: facts.MemoryMB, CPUs: facts.CPUs,
				},
				Dirs: render.Dirs{
					Conf: path.Join(facts.DataDir, "clusters", own, "conf"),
					Work: path.Join(facts.DataDir, "clusters", own, "work"),
					Log:  path.Join(facts.DataDir, "logs", own),
				},
				Data:        dataDirs(component.Data, host.Disks, facts.DataDir, own),
				Software:    onHost(software, facts),
				JavaHome:    JavaHome(service.Definition, facts),
				Overrides:   overrides[hostName],
				Maintenance: b.Maintenance[hostName],
			})
		}
		if len(all) > 0 {
			members[name] = all
		}
	}
	return members
}

func dataDirs(data *pack.Data, disks []spec.Disk, agentDir, own string) []render.DataDir {
	switch {
	case data == nil:
		return nil
	case len(disks) == 0:
		return []render.DataDir{{Path: path.Join(agentDir, "data", own), Scratch: data.Scratch}}
	case !data.EveryDisk:
		disks = disks[:1]
	}
	dirs := make([]render.DataDir, len(disks))
	for i, disk := range disks {
		dirs[i] = render.DataDir{Path: path.Join(disk.Path, "howdah", own), Disk: disk.Path, Mount: disk.Mount, Scratch: data.Scratch}
	}
	return dirs
}
