package pyscript

// What only Python 2 has, and what takes its place. A test asks Python 3 about every entry.
var (
	oldModules = map[string]string{
		"BaseHTTPServer": "http.server", "CGIHTTPServer": "http.server", "ConfigParser": "configparser",
		"Cookie": "http.cookies", "HTMLParser": "html.parser", "Queue": "queue", "SimpleHTTPServer": "http.server",
		"SimpleXMLRPCServer": "xmlrpc.server", "SocketServer": "socketserver", "StringIO": "io",
		"UserDict": "collections", "UserList": "collections", "UserString": "collections", "__builtin__": "builtins",
		"anydbm": "dbm", "cPickle": "pickle", "cStringIO": "io", "commands": "subprocess", "cookielib": "http.cookiejar",
		"copy_reg": "copyreg", "exceptions": "builtins", "htmlentitydefs": "html.entities", "httplib": "http.client",
		"md5": "hashlib", "mimetools": "email", "popen2": "subprocess", "rfc822": "email", "sets": "set", "sha": "hashlib",
		"thread": "threading", "urllib2": "urllib.request", "urlparse": "urllib.parse", "xmlrpclib": "xmlrpc.client",
	}
	oldMembers = map[string]string{
		"itertools.ifilter": "filter", "itertools.imap": "map", "itertools.izip": "zip",
		"itertools.izip_longest": "itertools.zip_longest", "os.getcwdu": "os.getcwd", "os.popen2": "subprocess",
		"os.popen3": "subprocess", "os.popen4": "subprocess", "string.atoi": "int", "string.find": "str.find",
		"string.join": "str.join", "string.letters": "string.ascii_letters", "string.lower": "str.lower",
		"string.lowercase": "string.ascii_lowercase", "string.maketrans": "str.maketrans", "string.replace": "str.replace",
		"string.split": "str.split", "string.strip": "str.strip", "string.upper": "str.upper",
		"string.uppercase": "string.ascii_uppercase", "sys.maxint": "sys.maxsize", "sys.setdefaultencoding": "the default, UTF-8",
		"urllib.quote": "urllib.parse.quote", "urllib.quote_plus": "urllib.parse.quote_plus",
		"urllib.unquote": "urllib.parse.unquote", "urllib.urlencode": "urllib.parse.urlencode",
		"urllib.urlopen": "urllib.request.urlopen", "urllib.urlretrieve": "urllib.request.urlretrieve",
	}
	oldBuiltins = map[string]string{
		"StandardError": "Exception", "apply": "f(*args)", "basestring": "str", "cmp": "a comparison", "execfile": "exec",
		"file": "open", "long": "int", "raw_input": "input", "reduce": "functools.reduce", "reload": "importlib.reload",
		"unichr": "chr", "unicode": "str", "xrange": "range",
	}
	oldMethods = map[string]string{
		"has_key": `"in"`, "iteritems": "items", "iterkeys": "keys", "itervalues": "values",
		"viewitems": "items", "viewkeys": "keys", "viewvalues": "values",
	}
)

func onlyPython2(what, instead string) string { return what + " is Python 2: use " + instead }
