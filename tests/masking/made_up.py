"""Values that look like credentials, built at run time so that no scanner finds one in this repository."""

import base64
import random
import string

ALNUM = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def password(seed=0):
    return noise(5, string.ascii_letters, seed) + "7" + noise(6, ALNUM, seed)


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


def marker(word, kind="RSA "):
    return f"-----{word} {kind}" + "PRIVATE " + "KEY-----"


def key_lines(seed=0):
    return [noise(64, ALNUM + "+/", (seed, number)) for number in range(4)] + [noise(10, seed=seed) + "=="]


def tokens(seed=0):
    """Pairs of a kind and a token."""

    def some(length, alphabet=ALNUM):
        return noise(length, alphabet, seed)

    return [
        ("AWS Access Key", "AKIA" + some(16, UPPER)),
        ("AWS Access Key", "A3TX" + some(16, UPPER)),
        ("GitHub Token", "ghp_" + some(36)),
        ("GitLab Token", "glpat-" + some(20)),
        ("GitLab Token", "glagent-" + some(50)),
        ("Slack Token", "xoxb-" + some(11, string.digits) + "-" + some(24)),
        ("Stripe Access Key", "sk_live_" + some(24)),
        ("SendGrid API Key", f"SG.{some(22)}.{some(43)}"),
        ("PyPI Token", "pypi-" + "AgEIcHlwaS5vcmc" + some(70)),
        ("NPM tokens", "npm_" + some(36)),
        ("Square OAuth Secret", "sq0csp-" + some(43)),
        ("Twilio API Key", "SK" + some(32, HEX)),
        ("Artifactory Credentials", "AKCp5" + some(60)),
        ("Artifactory Credentials", "AP6" + some(24)),
        ("JSON Web Token", f"eyJ{some(33)}.eyJ{some(60)}.{some(20)}-_{some(21)}"),
        ("OpenAI Token", f"sk-{some(20)}T3Blbk" + f"FJ{some(21)}"),
        ("API Key", "sk-ant-api03-" + some(40) + "-" + some(30)),
        ("API Key", "AIza" + some(35)),
        ("API Key", f"github_pat_{some(22)}_{some(59)}"),
        ("API Key", "hf_" + some(34, string.ascii_letters)),
        ("Mailchimp Access Key", some(32, HEX) + "-us12"),
        ("Telegram Bot Token", some(9, string.digits) + ":" + some(35)),
        ("Discord Bot Token", f"M{some(23)}.{some(6)}.{some(27)}"),
    ]
