"""Divides a project into its programs, each of which has one release and gets one route."""

from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.project import Project, connected_components
from tfindex.asking.check.code.saving import loaded_by, may_be_one_file, saved_by
from tfindex.asking.check.review import CheckContext, Review


def reviews_of(project: Project, asked: CheckContext, asked_about: set[Module]) -> list[Review]:
    """The project's other modules count only where they load one of those, or a file that one of those saves."""
    reviews = []
    for program in _programs(project, asked):
        if asked_about.isdisjoint(program.modules):
            continue
        if not asked_about.issuperset(program.modules):
            program = UserProgram(project, _related(program, asked_about), program.installed)
        reviews += _split_old_and_new_scripts(Review(program, asked))
    return reviews


def _programs(project: Project, asked: CheckContext) -> list[UserProgram]:
    programs = [UserProgram(project, modules, asked.installed.runtime) for modules in project.programs()]
    if len(programs) == 1:
        return programs
    by_path = {program.modules[0].path: program for program in programs}
    loaded = [(path, file) for path, program in by_path.items() for file in loaded_by(program)]
    saved = [(path, file) for path, program in by_path.items() for file in saved_by(program)] if loaded else []
    pairs = [(one, other) for one, written in saved for other, read in loaded if may_be_one_file(written, read)]
    groups = [[by_path[path] for path in group] for group in connected_components(list(by_path), pairs)]
    return [_merge_programs(group) if group[1:] else group[0] for group in groups]


def _merge_programs(programs: list[UserProgram]) -> UserProgram:
    modules = dict.fromkeys(module for program in programs for module in program.modules)
    return UserProgram(programs[0].project, list(modules), programs[0].installed)


def _related(program: UserProgram, asked_about: set[Module]) -> list[Module]:
    project = program.project
    own = set(project.reached_from(module for module in program.modules if module in asked_about))
    saved = [file for file in saved_by(program) if file.site.module in own]
    readers = {file.site.module for file in loaded_by(program) if any(may_be_one_file(one, file) for one in saved)}
    wanted = asked_about | (readers - own)
    starts = [module for module in program.modules if not wanted.isdisjoint(project.reached_from([module]))]
    reached = set(project.reached_from(starts))
    return [module for module in program.modules if module in reached]


def _split_old_and_new_scripts(review: Review) -> list[Review]:
    """Scripts that share a helper need not be of one age. The old ones come first."""
    program = review.program
    if review.asked.given or not review.version_failure_sites or not review.source.may_target_installed:
        return [review]
    old = [entry for entry in review.subject.flow.entries if entry not in review.running]
    if not (old and review.running):
        return [review]
    parts = (program.project.reached_from(entries) for entries in (old, review.running))
    return [Review(UserProgram(program.project, modules, program.installed), review.asked) for modules in parts]
