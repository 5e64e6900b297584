"""Debian's WordPress and DokuWiki, and a manual, on loopback and with faults planted.

The two programs are unpacked under SCRATCH, not installed. They need these Debian packages:
mariadb-server php-cli php-mysql php-xml php-gd php-mbstring php-intl php-geshi libphp-simplepie
"""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests import servers, web
from tests.benchmarks.harness import SCRATCH
from tests.running import free_ports

PACKAGES = ["wordpress", "wordpress-theme-twentytwentyone", "dokuwiki"]
POSTS = 60
# Neither program may reach out. WordPress's own settings forbid it too.
PHP = ["php", "-d", "allow_url_fopen=0", "-d", "display_errors=0", "-d", "opcache.enable_cli=1"]
PHP += ["-d", "disable_functions=curl_exec,curl_multi_exec,fsockopen,stream_socket_client,mail"]

# What a site's own web server would answer, below /planted/.
REDIRECTS = {
    "moved": "/",
    "far": "/planted/moved",
    "lost": "/planted/gone",
    "loop": "/planted/loop",
}
REDIRECTS["mail"] = "mailto:editor@example.test"
STATUSES = {"error": 500, "withdrawn": 410, "empty": 204, "here.pdf": 200, "here.png": 200}
LINKED = [*REDIRECTS, *STATUSES, "gone", "gone.pdf", "login", "caf%c3%a9"]
PLANTED = "".join(f'<a href="/planted/{name}">{name}</a> ' for name in LINKED) + (
    '<img src="/planted/gone.png" alt="Gone"><img src="/planted/here.png" '
    'srcset="/planted/gone-2x.png 2x"><script src="/planted/gone.js"></script>'
    '<link rel="stylesheet" href="/planted/gone.css"><iframe src="/planted/gone-frame"></iframe>'
    '<video src="/planted/gone.mp4"></video><object data="/planted/gone.svg"></object>'
)


def php_array(mapping):
    return "[" + ", ".join(f"{key!r} => {value!r}" for key, value in mapping.items()) + "]"


ROUTER = f"""<?php
$path = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
header('LinkChecker: welcome');  // without which it waits between requests
if ($path == '/' && is_file($home = $_SERVER['DOCUMENT_ROOT'] . '/index.html')) readfile($home);
elseif (str_starts_with($path, '/planted/')) {{
    $name = substr($path, 9);
    $target = $name == 'login' ? "$path?next=$_SERVER[REQUEST_URI]" : {php_array(REDIRECTS)}[$name];
    header('Content-Type: application/octet-stream');
    if ($target) header("Location: $target", true, 302);
    else http_response_code({php_array(STATUSES)}[$name] ?? 404);
}} elseif (file_exists($_SERVER['DOCUMENT_ROOT'] . urldecode($path))) return false;
elseif (is_dir($_SERVER['DOCUMENT_ROOT'] . '/wp-includes')) {{
    $_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
    unset($_SERVER['PATH_INFO']);
    require $_SERVER['DOCUMENT_ROOT'] . '/index.php';
}} else http_response_code(404);
"""
WP_CONFIG = """<?php
foreach ({settings} as $name => $value) define($name, $value);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
WP_INSTALL = f"""<?php
define('WP_INSTALLING', true);
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
wp_install('Marsh notes', 'editor', 'editor@example.test', true, '', 'unused');
switch_theme('twentytwentyone');
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%day%/%postname%/');
delete_option('rewrite_rules');
kses_remove_filters();
foreach (range(1, {POSTS}) as $n) {{
    $text = "Note $n. <a href='/note-" . ($n % {POSTS} + 1) . "'>Next</a>";
    if ($n % 10 == 0) $text .= " <a href='/2019/01/01/deleted-$n/'>Earlier</a>";
    $id = wp_insert_post([
        'post_title' => "Note $n", 'post_status' => 'publish', 'post_author' => 1,
        'post_date' => date('Y-m-d', mktime(0, 0, 0, $n, 5, 2018)) . ' 12:00:00',
        'post_content' => $text . ($n == 7 ? {PLANTED!r} : ''), 'tags_input' => ['t' . $n % 8],
        'post_category' => [wp_create_category('c' . $n % 4)],
    ]);
    wp_insert_comment(['comment_post_ID' => $id, 'comment_content' => 'Thanks']);
}}
"""
DOKU_EDITS = f"""<?php
define('DOKU_INC', getcwd() . '/');
require 'inc/init.php';
foreach (range(1, {POSTS}) as $n) {{
    $text = "====== Note $n ======\\n[[:start]] [[notes:note" . ($n % {POSTS} + 1) . "]]\\n";
    if ($n % 10 == 0) $text .= "[[notes:unwritten$n]] {{{{:gone$n.png}}}} {{{{:gone$n.pdf}}}}\\n";
    if ($n == 7) $text .= '<html>' . {PLANTED!r} . '</html>';
    saveWikiText("notes:note$n", $text, 'new');
}}
saveWikiText('start', '[[notes:note1]] [[notes:note30]] [[wiki:syntax]]', 'new');
"""


@contextmanager
def unpacked():
    """A fresh copy of the packages, whose symbolic links lead into it or else to the system."""
    debs = SCRATCH / "debs"
    if not debs.exists():
        (draft := SCRATCH / "debs.partial").mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", *PACKAGES], cwd=draft, check=True)
        draft.rename(debs)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as name:
        root = Path(name)
        for deb in debs.glob("*.deb"):
            subprocess.run(["dpkg", "-x", deb, root], check=True)
        for link in [path for path in root.rglob("*") if path.is_symlink()]:
            target = os.path.normpath(Path("/", link.parent.relative_to(root), link.readlink()))
            link.unlink()
            link.symlink_to(own if os.path.lexists(own := f"{root}{target}") else target)
        yield root


@contextmanager
def php_server(root, home, port):
    (root / "router.php").write_text(ROUTER)
    command = ["env", "PHP_CLI_SERVER_WORKERS=4", *PHP, "-S", f"127.0.0.1:{port}", "-t", home]
    options = {"stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen([*command, root / "router.php"], **options) as server:
        try:
            web.wait_for(lambda: is_open(port))
            yield f"http://127.0.0.1:{port}/"
        finally:
            os.killpg(server.pid, 15)


def is_open(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def run_php(script, home):
    subprocess.run(PHP, input=script, text=True, cwd=home, check=True)


@contextmanager
def wordpress():
    with unpacked() as root, servers.mariadb(root) as database:
        home, [port] = root / "usr/share/wordpress", free_ports(1)
        with servers.connect(database) as connection:
            connection.query("CREATE DATABASE wordpress")
        url = f"http://127.0.0.1:{port}"
        settings = {"DB_NAME": "wordpress", "DB_USER": "root", "DB_PASSWORD": ""}
        settings |= {"DB_HOST": f"127.0.0.1:{database}", "WP_HOME": url, "WP_SITEURL": url}
        settings |= {"WP_HTTP_BLOCK_EXTERNAL": 1, "DISABLE_WP_CRON": 1}
        (home / "wp-config.php").write_text(WP_CONFIG.format(settings=php_array(settings)))
        (plugins := home / "wp-content/mu-plugins").mkdir()
        (plugins / "offline.php").write_text(
            "<?php add_filter('pre_http_request', fn() => new WP_Error('offline', 'No HTTP'));"
            "add_filter('pre_wp_mail', '__return_false');"
        )
        run_php(WP_INSTALL, home)
        with php_server(root, home, port) as seed:
            yield seed


@contextmanager
def dokuwiki():
    with unpacked() as root:
        home, conf = root / "usr/share/dokuwiki", root / "etc/dokuwiki"
        (home / "inc/preload.php").write_text(f"<?php define('DOKU_CONF', '{conf}/');")
        (home / "conf").symlink_to(conf)
        settings = {"savedir": f"{root}/var/lib/dokuwiki/data", "htmlok": 1, "useacl": 0}
        settings |= {"updatecheck": 0, "dnslookups": 0, "send404": 1}
        settings["indexdelay"] = 0  # else a page says nofollow for five days after each edit
        (conf / "local.php").write_text(f"<?php $conf = {php_array(settings)} + $conf;")
        run_php(DOKU_EDITS, home)
        with php_server(root, home, *free_ports(1)) as seed:
            yield seed


@contextmanager
def manual():
    """PostgreSQL's, less every fortieth page."""
    source = Path(os.environ["CRAWLRANK_TEST_MANUALS"], "postgresql-doc-15/html")
    with tempfile.TemporaryDirectory(dir=SCRATCH) as name:
        home = shutil.copytree(source, Path(name, "html"))
        for page in sorted(home.glob("*.html"))[::40]:
            page.unlink()
        (home / "gin.svg").unlink()
        preface = home / "preface.html"
        preface.write_text(preface.read_text().replace("</body>", f"{PLANTED}</body>"))
        with php_server(Path(name), home, *free_ports(1)) as seed:
            yield seed
