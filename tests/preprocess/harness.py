from asspace.dialects import dialect_for
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.preprocess.preprocessor import Preprocessor
from asspace.workspace.files import Files, Search


def preprocess(source, standard="CL1.2", provided=None, **options):
    """The preprocessor after its run on a text or a `Source`."""
    options = Options(standard, **options)
    dialect = dialect_for(standard, options.extensions, options.target)
    preprocessor = Preprocessor(dialect, options, Search(Files(), options), provided)
    preprocessor.run(Source("/nowhere/main.cl", source) if isinstance(source, str) else source)
    return preprocessor


def words(preprocessor):
    return " ".join(token.value for token in preprocessor.tokens)


def causes(preprocessor):
    return [gap.cause for gap in preprocessor.gaps]
