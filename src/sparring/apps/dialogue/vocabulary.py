"""Words and their numbers."""

from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, models, pre_tokenizers

from sparring.apps.dialogue.formats import Example

PAD, UNKNOWN = "<no word>", "<unk>"  # 0, which with its space no text can spell; and 1


def build_vocabulary(
    examples: Iterable[Example], least: int = 1, always: Iterable[str] = ()
) -> Tokenizer:
    """Of the words, between spaces, that texts and labels have at `least` that many times."""
    counts = Counter[str]()
    for example in examples:
        counts.update(" ".join([example.text, *example.labels]).split())
    common = (word for word, count in counts.most_common() if count >= least)
    words = dict.fromkeys([PAD, UNKNOWN, *always, *common])
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer
