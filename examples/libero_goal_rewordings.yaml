# Model-written rewordings of LIBERO-Goal's ten instructions. No person has checked them.
# language_imitation.py evaluates on them, and never trains on them.
put the cream cheese in the bowl:
  - place the cream cheese inside the bowl
  - drop the box of cream cheese into the bowl
  - the bowl needs the cream cheese in it
put the bowl on the stove:
  - set the bowl down on the stove
  - move the bowl onto the burner
  - place the bowl on the cooktop
turn on the stove:
  - switch the stove on
  - twist the knob to start the burner
  - get the cooktop heating
open the top drawer and put the bowl inside:
  - pull out the upper drawer, then place the bowl in it
  - store the bowl in the highest drawer
  - slide the top drawer open and set the bowl in there
put the bowl on the plate:
  - set the bowl down on the plate
  - move the bowl onto the flat dish
  - stack the bowl on top of the plate
put the wine bottle on the rack:
  - place the bottle of wine onto the rack
  - rest the wine in its holder
  - move the bottle to the wine rack
push the plate to the front of the stove:
  - slide the plate until it is in front of the stove
  - nudge the flat dish to just before the cooktop
  - shove the plate over to the stove's front side
put the bowl on top of the cabinet:
  - place the bowl up on the cabinet
  - lift the bowl onto the chest of drawers
  - set the bowl on the cupboard's top
open the middle drawer of the cabinet:
  - pull out the cabinet's centre drawer
  - slide the second drawer open
  - get the middle drawer of the cupboard open
put the wine bottle on top of the cabinet:
  - place the bottle of wine up on the cabinet
  - lift the wine onto the chest of drawers
  - stand the bottle on the cupboard's top
