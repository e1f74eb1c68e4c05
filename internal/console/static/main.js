// Every page works without scripts. These make it live, and quicker to use.
import { forgetAppliedDraft, keepDrafts } from "./drafts.js";
import { numberLines } from "./editor.js";
import { guardForms, offerCopy, showUploads } from "./forms.js";
import { keepLive } from "./live.js";
import { moveHosts } from "./room.js";

guardForms();
offerCopy();
showUploads();
forgetAppliedDraft();
keepDrafts();
numberLines();
moveHosts();
keepLive();
