"""`evodrome list` and `evodrome show`."""

from typing import Annotated

from typer import Argument

from evodrome.recipes import recipe_descriptions, recipe_text


def list_recipes() -> None:
    """List the recipes: experiments that are ready to train."""
    descriptions = recipe_descriptions()
    width = max(map(len, descriptions))
    for name, description in descriptions.items():
        print(f"{name:{width}}  {description}")


def show(recipe: Annotated[str, Argument(help="A name from `evodrome list`.")]) -> None:
    """Print a recipe's TOML, to save and edit."""
    print(recipe_text(recipe), end="")
