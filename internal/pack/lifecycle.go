package pack

// The hooks of a component. Each must be safe to repeat.
const (
	// HookPrepare runs in an instance before an apply starts it.
	HookPrepare = "prepare"
	// HookJoin makes an instance that has started a full member of its group. One runs at a time.
	HookJoin = "join"
	// HookConvert runs in the only instance, while that is stopped, before it gets its first peer.
	HookConvert = "convert"
	// HookHandover has a leader pass its role on before it stops.
	HookHandover = "handover"

	// HookMayStop is a question: can these instances be down for a while?
	HookMayStop = "may_stop"
	// HookMayLeave is a question: can these instances be taken out for good?
	HookMayLeave = "may_leave"
	// HookLeave returns once the service no longer needs instances that are about to be removed.
	HookLeave = "leave"
	// HookRest returns once the service treats instances as being in maintenance.
	HookRest = "rest"

	// HookSurvey is a question: what do the masters have on record about these workers and their racks?
	HookSurvey = "survey"
	// HookPreviewMove is a question: what will it cost to give these instances their new racks?
	HookPreviewMove = "preview_move"
	// HookDrain lets the work on instances finish before they restart in another rack.
	HookDrain = "drain"
	// HookConfirmMove returns once the service has instances in their new racks.
	HookConfirmMove = "confirm_move"
	// HookRepair returns once the service's data lies as its racks demand.
	HookRepair = "repair"

	// HookReady returns once the whole service, which has started, takes work.
	HookReady = "ready"
	// HookBeginUpgrade runs before anything is given another version of the software.
	HookBeginUpgrade = "begin_upgrade"
	// HookFinalizeUpgrade gives up the way back, or tidies up once that has been taken.
	HookFinalizeUpgrade = "finalize_upgrade"
)

// OwnHooks run in the instance that they are about. The rest run in any one that is healthy.
var OwnHooks = []string{HookPrepare, HookJoin, HookConvert, HookHandover}

// Hook is an action that Howdah takes at some point in the life of a component.
type Hook struct {
	// Action is a capability or a command.
	Action `yaml:",inline"`
	// In names the component in whose context it is filled in and run, if not the one that declares it.
	In string `yaml:"in,omitempty"`
	// Title says what it does, as in "decommission".
	Title string `yaml:"title"`
}

// Role tells an instance that leads from those that follow.
type Role struct {
	// TCP is a template for a host:port to connect to.
	TCP string `yaml:"tcp,omitempty"`
	// Send is written to the TCP connection.
	Send string `yaml:"send,omitempty"`
	// HTTP is a template for a URL to GET.
	HTTP string `yaml:"http,omitempty"`
	// Match is a regular expression for the answer. Its first group, in lower case, is the role.
	Match string `yaml:"match"`
	// Leaders lists the roles that lead.
	Leaders []string `yaml:"leaders"`
}
