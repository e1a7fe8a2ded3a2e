"""Programs that a host puts together from several files or strings.

`names` finds what a text defines and what it lacks, `pieces` collects the texts of a project, `order` reads from host
code which of them it joins, and `providers` chooses those that go in front of a fragment.
"""
