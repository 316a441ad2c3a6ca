"""Finds the other paths that a blamed file has through the repository's symbolic links."""

import posixpath
from collections.abc import Sequence
from functools import cache

from pi_lsp.attribution.subject import BlamedFile
from pi_lsp.git.repository import GitError, Repository


def with_links(repository: Repository, subjects: Sequence[BlamedFile]) -> Sequence[BlamedFile]:
    @cache
    def committed_at(link: str) -> int:
        return max((commit.time for commit in repository.log("-1", "HEAD", "--", link)), default=0)

    def links_to(subject: BlamedFile) -> dict[str, float]:
        return {
            link + path.removeprefix(target): committed_at(link)
            for link, target in targets.items()
            for path in subject.paths
            if f"{path}/".startswith(f"{target}/")
        }

    try:
        links = repository.links("HEAD").items()
        targets = {link: posixpath.normpath(posixpath.join(link, "..", target)) for link, target in links}
        return [subject._replace(links=links_to(subject)) for subject in subjects]
    except GitError:  # There is no commit yet, or a partial clone would have to fetch the links.
        return subjects
